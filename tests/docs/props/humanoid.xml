<!-- As much of a humanoid as the manual's examples name. -->
<mujoco model="humanoid">
  <worldbody>
    <body name="torso" pos="0 0 1">
      <freejoint/>
      <camera name="side" mode="trackcom" pos="0 -3 0" xyaxes="1 0 0 0 0 1"/>
      <geom size="0.1"/>
      <body name="shin_left" pos="0 0 -0.4">
        <joint name="knee_left" axis="0 1 0"/>
        <geom size="0.05"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="knee_left"/></actuator>
  <sensor><jointpos name="knee" joint="knee_left"/></sensor>
  <keyframe><key name="squat" qpos="0 0 0.8 1 0 0 0 -1"/></keyframe>
</mujoco>
