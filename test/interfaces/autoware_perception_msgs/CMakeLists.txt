cmake_minimum_required(VERSION 3.20)
project(autoware_perception_msgs)
include(../interfaces.cmake)
generate_test_interfaces(builtin_interfaces std_msgs geometry_msgs unique_identifier_msgs)
