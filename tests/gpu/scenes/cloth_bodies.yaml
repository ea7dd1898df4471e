# steps: 14
# A block and a ball land on a towel on the floor. Driven fingers pinch a strip that hangs from a driven hook,
# and scissors snip it.
cloths:
  towel:
    grid: {nodes: [7, 7], origin: [-0.1, 0.001, -0.1], u: [0.2, 0, 0], v: [0, 0, 0.2]}
  strip:
    grid: {nodes: [6, 8], origin: [0.2, 0.3, 0], u: [0.1, 0, 0], v: [0, -0.14, 0]}
pins:
  top: {cloth: strip, nodes: [0, 1, 2, 3, 4, 5], parent: hook}
colliders:
  floor: {plane: {normal: [0, 1, 0]}}
  block: {box: {size: [0.04, 0.04, 0.04]}, position: [-0.04, 0.035, 0], rotation: [10, 0, 5], mass: 0.5}
  ball: {sphere: {radius: 0.02}, position: [-0.01, 0.08, 0], mass: 0.05}
  hook: {pivot: true, position: [0.25, 0.3, 0], drive: {max_force: 5}}
  front: {sphere: {radius: 0.01}, parent: hook, position: [0, -0.04, 0.015], drive: {max_force: 2}}
  back: {sphere: {radius: 0.01}, parent: hook, position: [0, -0.04, -0.015], drive: {max_force: 2}}
  near: {box: {size: [0.08, 0.001, 0.004]}, position: [0.22, 0.1905, 0.01]}
  far: {box: {size: [0.08, 0.001, 0.004]}, position: [0.22, 0.1895, -0.01]}
scissors:
  pair: {blades: [near, far]}
publish: [towel.contacts, top.nodes]
timeline:
  - {step: 1, over: 0.1, patch: {colliders: {front: {position: [0, -0.04, 0]}, back: {position: [0, -0.04, 0]}}}}
  - {step: 2, over: 0.1, patch: {colliders: {near: {position: [0.22, 0.1905, 0]}, far: {position: [0.22, 0.1895, 0]}}}}
  - {step: 9, over: 0.2, patch: {colliders: {hook: {position: [0.25, 0.32, 0], rotation: [0, 20, 0]}}}}
