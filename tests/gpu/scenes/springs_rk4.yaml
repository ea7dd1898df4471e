# steps: 6
cloths:
  flag:
    grid: {nodes: [11, 7], origin: [0, 1, 0], u: [1, 0, 0], v: [0, -0.6, 0.1]}
    solver: rk4
    substeps: 8
    stretch: [20, 10]
    shear: 3
    self_collision: false
pins:
  pole: {cloth: flag, nodes: [0, 33, 66]}
air: {wind: [3, 0, 1]}
timeline:
  - {at: 0.03, over: 0.05, patch: {pins: {pole: {position: [0, 0.05, 0]}}, cloths: {flag: {shear: 5}}}}
