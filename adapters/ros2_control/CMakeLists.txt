cmake_minimum_required(VERSION 3.20)
project(yoke_ros2_control C CXX)

# `make install` puts this folder at PREFIX/share/yoke/ros2_control, so Yoke is found from there.
find_package(Yoke REQUIRED HINTS "${CMAKE_CURRENT_SOURCE_DIR}/../../.." "${CMAKE_CURRENT_SOURCE_DIR}/../../build")
foreach(package ament_cmake controller_manager hardware_interface pluginlib)
    find_package(${package} REQUIRED)
endforeach()
find_package(PkgConfig REQUIRED)
pkg_check_modules(tinyxml2 REQUIRED IMPORTED_TARGET tinyxml2)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The node and the plugin share one connection, so it is a library of its own.
add_library(yoke_hardware SHARED cycle.c interfaces.c)
target_compile_options(yoke_hardware PRIVATE -ffp-contract=off)
target_link_libraries(yoke_hardware PUBLIC Yoke::yoke m)

add_library(yoke_ros2_control SHARED system.cc)
target_link_libraries(yoke_ros2_control yoke_hardware hardware_interface::hardware_interface pluginlib::pluginlib)
pluginlib_export_plugin_description_file(hardware_interface plugins.xml)

add_executable(ros2_control_node node.cc)
target_link_libraries(ros2_control_node yoke_hardware controller_manager::controller_manager PkgConfig::tinyxml2)

install(TARGETS yoke_hardware yoke_ros2_control DESTINATION lib)
install(TARGETS ros2_control_node DESTINATION lib/${PROJECT_NAME})
ament_package()
