# A banner beside a plume of smoke, in a wind that rises and then turns.
name: demo
cloths:
  banner:
    grid: {nodes: [36, 24], origin: [0.1, 1.4, 0.4], u: [0.75, 0, 0], v: [0, -0.5, 0]}
pins:
  pole: {cloth: banner, box: {size: [0.01, 0.6, 0.01]}, position: [0.1, 1.15, 0.4]}
smoke: {cells: [48, 64, 32], cell_size: 0.025, boundary: outflow}
emitters:
  fire: {sphere: {radius: 0.08}, position: [0.4, 0.15, 0.4], density: 5, temperature: 100}
timeline:
  - {at: 2, over: 2, patch: {air: {wind: [2, 0, 0]}}}
