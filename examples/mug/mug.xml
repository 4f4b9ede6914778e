<!-- A hollow mug, 8 cm wide and 9 cm high, that stands on its origin. -->
<mujoco model="mug">
  <default>
    <geom density="2000" rgba="0.85 0.35 0.2 1"/>
  </default>
  <worldbody>
    <body name="mug">
      <freejoint/>
      <geom type="cylinder" fromto="0 0 0 0 0 0.006" size="0.04"/>
      <replicate count="12" euler="0 0 30">
        <geom type="box" pos="0.038 0 0.048" size="0.002 0.0107 0.042"/>
      </replicate>
      <geom type="capsule" fromto="0.042 0 0.075 0.065 0 0.07" size="0.005"/>
      <geom type="capsule" fromto="0.065 0 0.07 0.065 0 0.03" size="0.005"/>
      <geom type="capsule" fromto="0.065 0 0.03 0.042 0 0.02" size="0.005"/>
    </body>
  </worldbody>
</mujoco>
