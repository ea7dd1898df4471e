# steps: 6
cloths:
  tent:
    mesh:
      positions: [[0, 0.3, 0], [0.4, 0, 0], [0.1, 0, 0.5], [-0.4, 0, 0.1], [0, 0, -0.4], [0.5, -0.1, 0.5]]
      triangles: [[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4], [1, 2, 5]]
    solver: midpoint
    substeps: 10
    stretch: 50
    bend: 0.01
  sheet:
    grid: {nodes: [6, 9], origin: [2, 0, 0], u: [1, 0, 0], v: [0, 0, 1]}
    solver: semi_euler
    substeps: 10
    stretch: 10
    shear: 2
pins:
  peak: {cloth: tent, nodes: [0]}
  corner: {cloth: sheet, nodes: [0]}
