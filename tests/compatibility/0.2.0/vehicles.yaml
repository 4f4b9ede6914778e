# Drives, air, sensor errors, mounting, xacro and MJCF. Nothing touches anything.
version: 1
engine: mujoco
clock: {step: 0.002, mode: lockstep, real_time_factor: 0, wait_for: [rover/drive]}
gravity: [0, 0, -10]
origin: {latitude: 48, longitude: 11, altitude: 0, heading: 30 deg}
ground: true
seed: 7
wind: {velocity: [-4, 0, 0], gust: [0, 3, 0], gust_start: 20, turbulence: 0.01}
atmosphere: {temperature: 300, pressure: 100000}
magnetic_field: [0, 2.0e-5, -4.0e-5]
limits: {history: 8}
objects:
  rover:
    model: rover.urdf.xacro
    args: {track: 0.4}
    base: fixed
    position: [0, 0, 1]
    links: {left: {friction2: 0.5, friction_direction: [0, 1, 0], rolling_friction: 0.001}}
    drive: {type: differential, wheels: "*_axle", speed_limit: 0.5}
  arm: {model: arm.xml, keyframe: home, position: [0, 3, 1]}
  tool:
    shape: {sphere: 0.03}
    mass: 0.5
    parent: arm/flange
    position: [0, 0, 0.1]
    collide_bitmask: 2
  mast:
    shape: {box: [0.1, 0.1, 0.1]}
    base: fixed
    position: [5, 0, 0]
    sensors:
      barometer: {type: barometer, bias: 23, resolution: 10}
      compass: {type: magnetometer, rate: 100, delay: 0.004}
      vane: {type: anemometer}
      imu: {type: imu, reference: enu, noise: {acceleration: 0.02}, drift: {angular_velocity: 2.0e-5}}
  glider:
    shape: {box: [0.8, 1.2, 0.05]}
    mass: 1
    position: [0, -5, 10]
    twist: [8, 0, 0, 0, 0, 0]
    devices:
      main: {type: wing, area: 0.25, incidence: 5 deg, drag: {zero: 0.02, induced: 0.05}}
      tether: {type: force, in: link}
    sensors:
      pitot: {type: airspeed}
      laser: {type: rangefinder, rpy: [0, 90 deg, 0]}
