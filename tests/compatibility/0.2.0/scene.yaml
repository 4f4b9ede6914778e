# Nothing touches anything, so that every engine and processor gives nearly the same numbers.
version: 1
engine: mujoco
clock: {step: 0.002, mode: lockstep, real_time_factor: 0, wait_for: [robot]}
gravity: [0, 0, -10]
ground: {friction: 0.8, restitution: 0.1, color: [0.3, 0.5, 0.3]}
origin: {latitude: 48, longitude: 11, altitude: 500}
seed: 7
paths: [.]
limits: {participants: 16, values: 512, geometry: 1}
objects:
  robot:
    model: robot.urdf
    base: fixed
    position: [0, 0, 1]
    rpy: [0, 0, 0.5]
    self_collide: false
    loops: close
    watch: true
    joints:
      elbow: {damping: 0.1, friction: 0, armature: 0.01, stiffness: 1, spring_reference: 0.2,
              lower: -1, upper: 1.5, max_effort: 40, max_velocity: .inf, break_force: 0, break_torque: 1e6}
      other_jaw: {mimic: {joint: jaw, multiplier: -1, offset: 0}}
    links:
      "le*": {friction: 0.5, color: [1, 0, 0, 0.5]}
      belt: {mass: 0.3, center: [0.01, 0, 0], inertia: [0.02, 0.02, 0.03]}
    rotors:
      propeller: {sense: cw, thrust: 1e-5, torque_ratio: 0.016, drag: 1e-4, rise_time: 0.01,
                  fall_time: 0.02, max_speed: 900, slowdown: 10}
    initial: {elbow: 0.25, pulley: {position: 0.5, velocity: 2}}
    controls:
      axle: effort
      elbow: {mode: position, kp: 50, kd: 2}
      pulley: {mode: velocity, value: 2, group: drive}
      propeller: {mode: rotor, value: 100, group: drive}
    events:
      grip: {active: {jaw: 0.01}, inactive: {jaw: 0.04}, max_effort: 20}
    sensors:
      imu: {type: imu, link: base, position: [0, 0, 0.1], rpy: [0, 0, 0], noise: {acceleration: 0.01}}
      tip: {type: motion, link: lever, position: [0.4, 0, 0]}
      load: {type: force_torque, joint: axle}
      touch: {type: contact, link: lever}
      encoder: {type: joint, joint: axle}
      model: {type: dynamics}
      reach: {type: jacobian, link: lever}
      gps: {type: gps}
      eye: {type: camera, width: 8, height: 6, fov: 1, rate: 50, range: [0.1, 50], gimbal: true}
      scan: {type: lidar, preset: vlp16, elevations: [-0.5, -0.3], columns: 8, rate: 50, noise: 0.01}
  ball: &thrown {shape: {sphere: 0.1}, mass: 2, position: [3, 0, 5], twist: [1, 0, 2, 0, 0, 0], restitution: 0.5}
  egg: {<<: *thrown, shape: {ellipsoid: [0.2, 0.2, 0.3]}, position: [3, 2, 5], collide: false}
  tray: {shape: {box: [1, 1, 0.1]}, base: prescribed, position: [-3, 0, 1], texture: parts/hill.png, texture_size: 0.5}
  post: {shape: {cylinder: {radius: 0.1, length: 1}}, base: fixed, position: [0, 3, 1], orientation: [1, 0, 0, 1]}
  pill: {shape: {capsule: {radius: 0.1, length: 0.2}}, base: fixed, position: [0, -3, 1], friction: 0.3}
  ramp: {shape: {mesh: parts/wedge.obj, scale: [1, 2, 0.5]}, base: fixed, concave: false, position: [6, 6, 0]}
  hill: {shape: {heightmap: parts/hill.png, size: [2, 2, 0.5]}, position: [-6, 6, 0]}
channels:
  news: {labels: [count, voltage], initial: [0, 6], units: ["", V]}
adapters:
  optics: {threads: 1}
  record: false
