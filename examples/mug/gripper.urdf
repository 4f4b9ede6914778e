<?xml version="1.0"?>
<!-- A parallel gripper that points along z. Each finger opens to 6 cm from the middle. -->
<robot name="gripper">
  <link name="palm">
    <inertial>
      <origin xyz="0 0 0.025"/><mass value="0.7"/>
      <inertia ixx="0.0013" iyy="0.0004" izz="0.0014" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0 0.025"/><geometry><box size="0.06 0.14 0.05"/></geometry></collision>
  </link>
  <link name="left">
    <inertial>
      <origin xyz="0 0.005 0.045"/><mass value="0.05"/>
      <inertia ixx="3.4e-5" iyy="3.8e-5" izz="4e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0.005 0.045"/><geometry><box size="0.03 0.01 0.09"/></geometry></collision>
  </link>
  <link name="right">
    <inertial>
      <origin xyz="0 -0.005 0.045"/><mass value="0.05"/>
      <inertia ixx="3.4e-5" iyy="3.8e-5" izz="4e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 -0.005 0.045"/><geometry><box size="0.03 0.01 0.09"/></geometry></collision>
  </link>
  <link name="grip"/>

  <joint name="left" type="prismatic">
    <parent link="palm"/><child link="left"/><origin xyz="0 0 0.05"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.06" effort="40" velocity="0.1"/>
  </joint>
  <joint name="right" type="prismatic">
    <parent link="palm"/><child link="right"/><origin xyz="0 0 0.05"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.06" effort="40" velocity="0.1"/>
    <mimic joint="left"/>
  </joint>
  <!-- The point between the fingertips. -->
  <joint name="grip" type="fixed">
    <parent link="palm"/><child link="grip"/><origin xyz="0 0 0.12"/>
  </joint>
</robot>
