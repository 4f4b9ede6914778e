objects:
  arm: {model: arm.urdf}
  crate: {shape: {box: [0.1, 0.1, 0.1]}, position: [0, 0, 1]}
