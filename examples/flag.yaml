# A silk flag in a wind that freshens and then veers.
name: flag
air: {wind: [5, 0, 0.5]}
cloths:
  flag:
    grid: {nodes: [48, 32], origin: [0.02, 2, 0], u: [1.2, 0, 0], v: [0, -0.8, 0]}
    material: silk
pins:
  hoist: {cloth: flag, box: {size: [0.01, 0.9, 0.01]}, position: [0.02, 1.6, 0]}
colliders:
  pole: {capsule: {radius: 0.015, length: 1.3}, position: [0, 1.4, 0]}
timeline:
  - {at: 1, over: 2, patch: {air: {wind: [7, 0, 0]}}}
  - {at: 5, over: 2, patch: {air: {wind: [4, 0, 5]}}}
