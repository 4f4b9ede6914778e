<library path="yoke_ros2_control">
  <class name="yoke_ros2_control/System" type="yoke_ros2_control::System" base_class_type="hardware_interface::SystemInterface">
    <description>The joints and sensors of a robot in a running Yoke simulation.</description>
  </class>
</library>
