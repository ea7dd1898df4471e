# A wisp rises from the tip of a stick of incense, wavers and breaks up.
# With a `detail` of 2 in place of 4, it keeps up with the clock on two cores.
name: incense
smoke:
  cells: [44, 96, 32]
  origin: [-0.066, 0, -0.048]
  cell_size: 0.003
  detail: 4
  boundary: {x_min: outflow, x_max: outflow, y_max: outflow, z_min: outflow, z_max: outflow}
  viscosity: 1.5e-5
  turbulence: {strength: 0.35, scale: 0.025}
  decay: 0.6
colliders:
  stick: {capsule: {radius: 0.0012, length: 0.05}, position: [-0.0125, 0.022, 0], rotation: [0, 0, -30]}
emitters:
  ember: {sphere: {radius: 0.003}, position: [0.001, 0.046, 0], density: 150, temperature: 60, noise: {scale: 0.003, frequency: 3}}
