# steps: 12
cloths:
  sheet:
    grid: {nodes: [85, 77], origin: [0, 0.1, 0], u: [1, 0, 0], v: [0, 0, 1]}
    substeps: 6
    shear: 1
    self_collision: false
pins:
  corners: {cloth: sheet, nodes: [0, 84]}
colliders:
  floor: {plane: {normal: [0, 1, 0]}}
timeline:
  - {at: 0, over: 0.2, patch: {pins: {corners: {position: [0, 0.5, 0]}}}}
