# A gripper from a URDF file, mounted on an arm from an MJCF file.
ground: true
objects:
  arm:
    model: arm.xml
    keyframe: home
    sensors:
      flange: {type: jacobian, link: flange}
      wrist: {type: force_torque, joint: spin}
  gripper:
    model: gripper.urdf
    parent: arm/flange
    events:
      close: {active: {left: 0}, inactive: {left: 0.06}, max_effort: 30}
  mug: {model: mug.xml, position: [0.5, 0.2, 0]}
  bin: {model: bin.xml, position: [0.45, -0.25, 0]}
