# A motor makes one pendulum mirror another. Four tools share this lockstep, a process each:
#
#   leader.py --Click--> leader --> planner.py --goal--> servo.c --drive--> motor FMU --> follower
#    100 Hz                           50 Hz               1 kHz               1 kHz
#
#   yoke run examples/cosim/scene.yaml --with build/examples/cosim/servo \
#       --with 'python examples/cosim/planner.py' --with 'python examples/cosim/leader.py'
#
# `make` builds the FMU; after `make BUILD=DIR`, add `--path DIR`.
paths: [../../build]
clock: {step: 0.001}
objects:
  leader:
    model: ../../fixtures/pendulum.urdf
    position: [0, 0.5, 1.5]
    controls: {hinge: position}
  follower:
    model: ../../fixtures/pendulum.urdf
    position: [0, -0.5, 1.5]
    controls: {hinge: effort}
channels:
  goal: {labels: [angle, speed], units: [rad, rad/s]}
  drive: {labels: [voltage], units: [V]}
fmus:
  motor:
    file: package://examples/motor.fmu
    parameters: {resistance: 0.4}
    inputs: {u: "drive/control[voltage]", w: "follower/joints/velocity[hinge]"}
    outputs: {tau: "follower/control[hinge]", i: []}
adapters:
  click: {addr: "tcp://127.0.0.1:5555", objects: [leader], period: 0.01}
