# steps: 8
# The coat starts partly under the shirt, on an open mesh. The veil passes through the coat.
air: {density: 0}
cloths:
  shirt:
    grid: {nodes: [15, 15], origin: [-0.1, 0.012, -0.1], u: [0.2, 0, 0], v: [0, 0, 0.2]}
    substeps: 8
  coat:
    grid: {nodes: [12, 13], origin: [-0.083, 0.005, -0.087], u: [0.17, 0.011, 0], v: [0, 0, 0.17]}
    substeps: 8
    layer: 1
  veil:
    grid: {nodes: [6, 6], origin: [-0.03, 0.024, -0.03], u: [0.06, 0, 0], v: [0, 0, 0.06]}
    substeps: 8
    layer: 2
    ignore: [coat]
colliders:
  body:
    mesh:
      positions: [[-0.2, 0, -0.2], [-0.2, 0, 0.2], [0.2, 0, 0.2], [0.2, 0, -0.2]]
      triangles: [[0, 1, 2], [0, 2, 3]]
