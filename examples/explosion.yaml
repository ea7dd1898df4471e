# A burst of fuel is lit as it spreads, and rises as a fireball and then a mushroom of soot.
name: explosion
smoke:
  cells: [64, 96, 64]
  origin: [-3.2, 0, -3.2]
  cell_size: 0.1
  detail: 2
  boundary: {x_min: outflow, x_max: outflow, y_max: outflow, z_min: outflow, z_max: outflow}
  fire: {temperature: 900, expansion: 0.2, soot: 100, color: [0.45, 0.42, 0.4]}
  buoyancy: 0.015
  vorticity: 3
  turbulence: {strength: 12, scale: 0.4}
  cooling: 1.2
emitters:
  charge: {sphere: {radius: 0.4}, position: [0, 0.6, 0], fuel: 10, flow: 12, temperature: 600, noise: {strength: 1, scale: 0.25}}
publish: [smoke.flame, smoke.color]
timeline:
  - {at: 0.15, patch: {emitters: {charge: null}}}
