cmake_minimum_required(VERSION 3.20)
project(ultralytics_ros)
include(../interfaces.cmake)
generate_test_interfaces(std_msgs sensor_msgs vision_msgs)
