cmake_minimum_required(VERSION 3.20)
project(noougat_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# This target exports NumPy's include folder, which nobody needs, and which CMake refuses if it lies in a virtual
# environment inside the checkout.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# rosidl has already installed a Python package of this name, and a second ament_python_install_package would clash.
# So our modules are laid over the generated ones, after the call above.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
install(DIRECTORY msg DESTINATION ${python_dir}/${PROJECT_NAME}/formats/messages)

file(GLOB scripts CONFIGURE_DEPENDS scripts/*)
install(PROGRAMS ${scripts} DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/noougat DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

# `colcon test` tries the install. `make test` runs all the other tests.
if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(install test/nodes/test_install.py TIMEOUT 900
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    APPEND_ENV PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/test
    ENV ROS_LOCALHOST_ONLY=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
