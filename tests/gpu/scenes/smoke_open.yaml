# steps: 6
# Wind through open and periodic faces, with viscosity and diffusion, and then the SOR solver.
air: {wind: [-4, 1, 0.5]}
smoke:
  cells: [16, 20, 15]
  cell_size: 0.05
  viscosity: 0.002
  diffusion: 0.002
  boundary:
    {x_min: outflow, x_max: outflow, y_min: {type: inflow, velocity: [0, 1, 0]}, y_max: outflow,
     z_min: periodic, z_max: periodic}
colliders:
  flap:
    mesh: {positions: [[0, 0, 0], [0, 0.5, 0], [0.1, 0.2, 0.6]], triangles: [[0, 1, 2]]}
    position: [0.1, 0.2, 0.1]
emitters:
  puff: {sphere: {radius: 0.25}, position: [0.15, 0.4, 0.1], density: 30, temperature: -20}
publish: [smoke.velocity]
timeline:
  - {at: 0, over: 0.05, patch: {colliders: {flap: {position: [-0.1, 0.3, 0.1]}}}}
  - {step: 5, patch: {smoke: {pressure: sor}}}
