<!-- A six-axis arm, written as makers' MJCF files are: position actuators, a keyframe, and a site
     for a tool. -->
<mujoco model="arm">
  <compiler angle="radian"/>
  <option integrator="implicitfast" timestep="0.002"/>
  <default>
    <joint axis="0 1 0" range="-3.1 3.1" armature="0.1"/>
    <geom type="capsule" rgba="0.8 0.8 0.82 1"/>
    <position kp="2000" kv="200" forcerange="-150 150" inheritrange="1"/>
    <default class="wrist">
      <geom size="0.035" mass="0.6" rgba="0.35 0.55 0.75 1"/>
      <position kp="500" kv="50" forcerange="-28 28"/>
    </default>
  </default>
  <worldbody>
    <body name="base">
      <geom type="cylinder" fromto="0 0 0 0 0 0.08" size="0.08" mass="3" rgba="0.3 0.3 0.3 1"/>
      <body name="turret" pos="0 0 0.2">
        <joint name="pan" axis="0 0 1"/>
        <geom fromto="0 0 -0.05 0 0 0" size="0.06" mass="3"/>
        <body name="upper_arm">
          <joint name="shoulder" range="-1.8 1.8"/>
          <geom fromto="0 0 0 0 0 0.4" size="0.045" mass="4"/>
          <body name="forearm" pos="0 0 0.4">
            <joint name="elbow" range="-2.6 2.6"/>
            <geom fromto="0 0 0 0 0 0.2" size="0.04" mass="2"/>
            <body name="wrist1" pos="0 0 0.25" childclass="wrist">
              <joint name="roll" axis="0 0 1"/>
              <geom fromto="0 0 0 0 0 0.15"/>
              <body name="wrist2" pos="0 0 0.15">
                <joint name="pitch" range="-2 2"/>
                <geom fromto="0 0 0 0 0 0.05"/>
                <body name="wrist3" pos="0 0 0.08">
                  <joint name="spin" axis="0 0 1"/>
                  <geom type="cylinder" fromto="0 0 0 0 0 0.02" mass="0.2"/>
                  <site name="flange" pos="0 0 0.02"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <exclude body1="base" body2="turret"/>
  </contact>
  <actuator>
    <position name="pan" joint="pan"/>
    <position name="shoulder" joint="shoulder"/>
    <position name="elbow" joint="elbow"/>
    <position name="roll" joint="roll" class="wrist"/>
    <position name="pitch" joint="pitch" class="wrist"/>
    <position name="spin" joint="spin" class="wrist"/>
  </actuator>
  <keyframe>
    <key name="home" qpos="0 0.2 1.4 0 1.5416 0" ctrl="0 0.2 1.4 0 1.5416 0"/>
  </keyframe>
</mujoco>
