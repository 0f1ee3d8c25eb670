cmake_minimum_required(VERSION 3.20)
project(tier4_perception_msgs)
include(../interfaces.cmake)
generate_test_interfaces(std_msgs sensor_msgs autoware_perception_msgs)
