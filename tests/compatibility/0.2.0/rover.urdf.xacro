<robot name="rover" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="track" default="1"/>
  <link name="base">
    <inertial><mass value="5"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <xacro:macro name="wheel" params="name side">
    <link name="${name}">
      <inertial><mass value="0.2"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
      <collision><origin rpy="${pi / 2} 0 0"/><geometry><cylinder radius="0.1" length="0.04"/></geometry></collision>
    </link>
    <joint name="${name}_axle" type="continuous">
      <parent link="base"/><child link="${name}"/><origin xyz="0 ${side * $(arg track) / 2} 0"/><axis xyz="0 1 0"/>
    </joint>
  </xacro:macro>
  <xacro:wheel name="left" side="1"/>
  <xacro:wheel name="right" side="-1"/>
</robot>
