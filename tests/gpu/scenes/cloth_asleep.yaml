# steps: 50
# Both sheets fall asleep on the floor, and then a ball wakes one of them.
cloths:
  left:
    grid: {nodes: [6, 5], origin: [-1, 0.002, 0], u: [0.1, 0, 0], v: [0, 0, 0.1]}
    substeps: 4
  right:
    grid: {nodes: [5, 7], origin: [1, 0.002, 0], u: [0.1, 0, 0], v: [0, 0, 0.1]}
    substeps: 4
colliders:
  floor: {plane: {normal: [0, 1, 0]}}
  ball: {sphere: {radius: 0.03}, position: [1.2, 0.01, 0.05]}
timeline:
  - {step: 44, over: 0.1, patch: {colliders: {ball: {position: [1.11, 0.01, 0.05]}}}}
