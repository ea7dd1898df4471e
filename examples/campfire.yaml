# Fuel rises from a bed of logs. A match lights it, and the fire then keeps itself going.
name: campfire
smoke:
  cells: [64, 96, 64]
  origin: [-0.8, 0, -0.8]
  cell_size: 0.025
  boundary: {x_min: outflow, x_max: outflow, y_max: outflow, z_min: outflow, z_max: outflow}
  fire: {soot: 10}
  vorticity: 5
  turbulence: {strength: 3, scale: 0.06}
  decay: 3
  cooling: 0.5
colliders:
  ground: {plane: {normal: [0, 1, 0]}}
  first_log: {capsule: {radius: 0.035, length: 0.5}, position: [0, 0.035, 0], rotation: [90, 30, 0]}
  second_log: {capsule: {radius: 0.035, length: 0.5}, position: [0, 0.07, 0], rotation: [80, -50, 0]}
emitters:
  bed: {box: {size: [0.35, 0.05, 0.35]}, position: [0, 0.05, 0], fuel: 0.45, noise: {strength: 1, scale: 0.08, frequency: 4}}
  match: {sphere: {radius: 0.05}, position: [0.12, 0.08, 0.05], temperature: 600}
publish: [smoke.flame]
timeline:
  - {at: 0.5, patch: {emitters: {match: null}}}
