# steps: 10
cloths:
  lower:
    grid: {nodes: [25, 9], origin: [-0.15, 0.108, -0.1], u: [0.3, 0, 0], v: [0, 0, 0.2]}
    substeps: 12
  upper:
    mesh:
      positions: [[0, 0.12, 0], [0.06, 0.115, 0], [0.01, 0.115, 0.07], [-0.06, 0.115, 0.01], [0, 0.115, -0.05]]
      triangles: [[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4]]
    substeps: 12
  springy:
    grid: {nodes: [5, 5], origin: [0.3, 0.01, 0], u: [0.2, 0, 0], v: [0, 0.02, 0.2]}
    solver: midpoint
    stretch: 20
    shear: 5
    substeps: 12
pins:
  corner: {cloth: lower, nodes: [0]}
colliders:
  ball: {sphere: {radius: 0.05}, position: [0, 0.05, 0]}
  floor: {plane: {normal: [0, 1, 0]}}
air: {wind: [1, 0, 0]}
publish: [lower.velocities, lower.strain]
