# steps: 8
# Fine, coloured smoke from a noisy torch, in a grid that follows it and steps at half the world's rate.
rate: 120
smoke:
  cells: [10, 12, 7]
  cell_size: 0.05
  boundary: {x_min: outflow, y_max: outflow, z_min: periodic, z_max: periodic}
  detail: 2
  rate: 60
  follow: torch
  diffusion: 1.0e-4
colliders:
  ball: {sphere: {radius: 0.08}, position: [0.35, 0.35, 0.2]}
emitters:
  torch: {sphere: {radius: 0.1}, position: [0.2, 0.2, 0.2], density: 30, temperature: 300, color: [1, 0.2, 0], noise: {}, inherit: 0.5}
publish: [smoke.color]
timeline:
  - {step: 1, over: 0.06, patch: {emitters: {torch: {position: [0.4, 0.2, 0.1]}}}}
