# Three jets of coloured smoke meet, and mix as they rise.
name: colours
smoke:
  cells: [64, 80, 64]
  origin: [-0.64, 0, -0.64]
  cell_size: 0.02
  detail: 2
  boundary: {y_max: outflow}
  vorticity: 3
  turbulence: {strength: 1.5, scale: 0.08}
  cooling: 0.5
  decay: 0.3
emitters:
  red: {sphere: {radius: 0.06}, position: [-0.45, 0.12, 0.1], velocity: [0.9, 0.2, -0.1], density: 30, temperature: 30, color: [1, 0.08, 0.05]}
  blue: {sphere: {radius: 0.06}, position: [0.45, 0.12, 0.1], velocity: [-0.9, 0.2, -0.1], density: 30, temperature: 30, color: [0.05, 0.3, 1]}
  yellow: {sphere: {radius: 0.06}, position: [0, 0.1, -0.3], velocity: [0, 0.3, 0.6], density: 30, temperature: 30, color: [1, 0.85, 0.1]}
publish: [smoke.color]
