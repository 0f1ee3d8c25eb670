cmake_minimum_required(VERSION 3.20)
project(yolo_msgs)
include(../interfaces.cmake)
generate_test_interfaces(std_msgs geometry_msgs)
