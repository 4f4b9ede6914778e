<!-- An open box, 24 cm wide and 8 cm high, whose floor is 1 cm thick. -->
<mujoco model="bin">
  <default>
    <geom type="box" rgba="0.25 0.5 0.35 1"/>
  </default>
  <worldbody>
    <geom pos="0 0 0.005" size="0.12 0.12 0.005"/>
    <replicate count="4" euler="0 0 90">
      <geom pos="0.115 0 0.04" size="0.005 0.12 0.04"/>
    </replicate>
  </worldbody>
</mujoco>
