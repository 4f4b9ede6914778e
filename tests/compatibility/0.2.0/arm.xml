<mujoco>
  <worldbody>
    <body name="boom">
      <joint name="swing" axis="0 0 1" damping="1"/>
      <geom type="capsule" fromto="0 0 0 0.5 0 0" size="0.02" mass="1"/>
      <site name="flange" pos="0.5 0 0"/>
    </body>
  </worldbody>
  <actuator><position name="swing" joint="swing" kp="20" timeconst="0.05"/></actuator>
  <keyframe><key name="home" qpos="0.5" act="0.5" ctrl="0.5"/></keyframe>
</mujoco>
