# steps: 6
# Two sheets that cross, and one that is pushed through itself.
gravity: [0, -1, 0]
cloths:
  level:
    grid: {nodes: [29, 23], origin: [-0.2, 0, -0.15], u: [0.4, 0, 0], v: [0, 0, 0.3]}
    substeps: 6
  slanted:
    grid: {nodes: [19, 17], origin: [-0.153, -0.011, -0.107], u: [0.3, 0.06, 0], v: [0, 0.004, 0.2]}
    substeps: 6
  looped:
    grid: {nodes: [13, 4], origin: [1, 0, 0], u: [0.24, 0, 0], v: [0, 0, 0.06]}
    substeps: 6
pins:
  head: {cloth: looped, nodes: [0, 1, 13, 14, 26, 27, 39, 40]}
  tail: {cloth: looped, nodes: [11, 12, 24, 25, 37, 38, 50, 51], position: [1.23, 0, 0.03]}
timeline:
  - {at: 0, over: 0.05, patch: {pins: {tail: {position: [1.011, 0.002, 0.037], rotation: [0, 0, 100]}}}}
