cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)
include(../interfaces.cmake)
generate_test_interfaces(geometry_msgs)
