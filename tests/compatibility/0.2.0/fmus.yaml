# Needs --path to the folder that holds examples/motor.fmu.
world: world.sdf
channels:
  drive: {labels: voltage, initial: 6, units: V}
fmus:
  motor:
    file: package://examples/motor.fmu
    period: 0.004
    parameters: {resistance: 0.4}
    inputs: {u: "drive/control[voltage]", w: "robot/joints/velocity[axle]"}
    outputs: {tau: "robot/control[axle]", i: []}
    log: false
