# A step and a speed that binary numbers hold exactly, so that any integrator gives the same bits.
version: 1
engine: mujoco
clock: {step: 0.0009765625, mode: lockstep, real_time_factor: 0}
gravity: [0, 0, 0]
objects:
  ball: {shape: {sphere: 0.1}, mass: 2, twist: [1, 0, 0, 0, 0, 0]}
