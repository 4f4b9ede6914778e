<robot name="robot">
  <link name="base">
    <inertial><mass value="5"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="wheel">
    <inertial><mass value="1"/><inertia ixx="2" iyy="2" izz="2" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.5"/><geometry><cylinder radius="0.3" length="0.1"/></geometry></visual>
  </link>
  <link name="lever">
    <inertial><origin xyz="0.2 0 0"/><mass value="1"/><inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="package://parts/wedge.obj" scale="0.1 0.1 0.1"/></geometry></collision>
  </link>
  <link name="left"><inertial><mass value="0.2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <link name="right"><inertial><mass value="0.2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <link name="fan"><inertial><mass value="0.1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <link name="belt"><inertial><mass value="0.1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="axle" type="continuous"><parent link="base"/><child link="wheel"/><axis xyz="0 0 1"/></joint>
  <joint name="elbow" type="revolute">
    <parent link="base"/><child link="lever"/><origin xyz="-0.5 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="50" velocity="10"/>
  </joint>
  <joint name="jaw" type="prismatic">
    <parent link="base"/><child link="left"/><axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="0.1" effort="30" velocity="1"/>
  </joint>
  <joint name="other_jaw" type="prismatic">
    <parent link="base"/><child link="right"/><axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="0.1" effort="30" velocity="1"/>
  </joint>
  <joint name="propeller" type="continuous"><parent link="base"/><child link="fan"/><axis xyz="0 0 1"/></joint>
  <joint name="pulley" type="continuous"><parent link="base"/><child link="belt"/><axis xyz="1 0 0"/></joint>
</robot>
