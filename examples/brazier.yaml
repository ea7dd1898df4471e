# A silk banner is slung over a brazier. The hot air fills and lifts it, and the smoke spills round its
# edges; then a breeze comes in through the open sides.
name: brazier
smoke:
  cells: [64, 64, 48]
  origin: [-0.9, 0, -0.72]
  cell_size: 0.03
  boundary: {x_min: outflow, x_max: outflow, y_max: outflow, z_min: outflow, z_max: outflow}
  vorticity: 3
  decay: 0.5
colliders:
  ground: {plane: {normal: [0, 1, 0]}}
  brazier: {box: {size: [0.34, 0.08, 0.34]}, position: [0, 0.24, 0]}
  leg: {capsule: {radius: 0.04, length: 0.2}, position: [0, 0.1, 0]}
  left pole: {capsule: {radius: 0.012, length: 0.7}, position: [-0.47, 1.05, 0], rotation: [90, 0, 0]}
  right pole: {capsule: {radius: 0.012, length: 0.7}, position: [0.67, 1.05, 0], rotation: [90, 0, 0]}
cloths:
  banner:
    grid: {nodes: [40, 20], origin: [-0.45, 1.05, -0.28], u: [1.1, 0, 0], v: [0, 0, 0.56]}
    material: silk
    self_collision: false
pins:
  left: {cloth: banner, box: {size: [0.06, 0.8, 0.8]}, parent: left pole}
  right: {cloth: banner, box: {size: [0.06, 0.8, 0.8]}, parent: right pole}
emitters:
  fire: {sphere: {radius: 0.14}, position: [0, 0.32, 0], density: 6, temperature: 350}
timeline:
  - {at: 0, over: 0.6, patch: {colliders: {right pole: {position: [0.47, 1.05, 0]}}}}
  - {at: 5, over: 2, patch: {air: {wind: [0.5, 0, -0.3]}}}
