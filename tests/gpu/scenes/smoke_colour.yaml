# steps: 5
# Turbulent, cooling smoke of two colours that burns, with gas blown in beside a ball that moves through it.
smoke:
  cells: [14, 12, 10]
  cell_size: 0.05
  boundary: {y_max: outflow}
  turbulence: {strength: 5, scale: 0.15, seed: 3}
  vorticity: 1
  cooling: 2
  decay: 1
  fire: {}
colliders:
  ball: {sphere: {radius: 0.1}, position: [0.15, 0.25, 0.25]}
emitters:
  red: {sphere: {radius: 0.15}, position: [0.3, 0.2, 0.25], density: 30, temperature: 300, fuel: 1, color: [1, 0.2, 0]}
  white: {sphere: {radius: 0.1}, position: [0.45, 0.25, 0.25], density: 30, flow: 0.02}
publish: [smoke.color, smoke.flame]
timeline:
  - {step: 1, over: 0.07, patch: {colliders: {ball: {position: [0.4, 0.25, 0.25]}}}}
