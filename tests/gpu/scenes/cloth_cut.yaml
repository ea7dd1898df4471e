# steps: 8
cloths:
  sheet:
    grid: {nodes: [44, 44], origin: [0, 1, 0], u: [1, 0, 0], v: [0, -1, 0]}
    substeps: 4
    tear: 0.05
pins:
  top: {cloth: sheet, box: {size: [2, 0.01, 1]}, position: [0.5, 1, 0]}
colliders:
  blade: {capsule: {radius: 0.001, length: 0.3}, rotation: [90, 0, 0], position: [-0.1, 0.6, 0], sharp: true}
timeline:
  - {at: 0, over: 0.1, patch: {colliders: {blade: {position: [0.6, 0.4, 0]}}, pins: {top: {rotation: [5, 0, 0]}}}}
