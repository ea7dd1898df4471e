# A wisp rises from the tip of a stick of incense, wavers and breaks up.
name: incense
smoke:
  cells: [48, 112, 48]
  origin: [-0.072, 0, -0.072]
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
