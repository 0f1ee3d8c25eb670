cmake_minimum_required(VERSION 3.20)
project(foxglove_msgs)
include(../interfaces.cmake)
generate_test_interfaces(builtin_interfaces)
