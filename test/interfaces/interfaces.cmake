# Builds the .msg files of a test stand-in. Only rclpy uses them, so C++ and optimizing are left out to save time.
macro(generate_test_interfaces)
  foreach(package ament_cmake rosidl_default_generators ${ARGN})
    find_package(${package} REQUIRED)
  endforeach()
  set(CMAKE_BUILD_TYPE None)
  if(NOT "$ENV{ROS_DISTRO}" STREQUAL humble)  # these short cuts are for the generators of Jazzy and later
    list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]*_cpp:")
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  endif()
  file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
  rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES ${ARGN})
  get_target_property(descriptions ${PROJECT_NAME}__rosidl_generator_c SOURCES)
  list(FILTER descriptions INCLUDE REGEX "__description.c$")  # they give their constants the same names
  set_source_files_properties(${descriptions} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  ament_export_dependencies(rosidl_default_runtime)
  ament_package()
endmacro()
