# steps: 8
# A jet on silk that hangs partly outside the grid, in the wind.
air: {wind: [0.5, 0, 0]}
smoke: {cells: [14, 13, 12], cell_size: 0.06, boundary: outflow}
cloths:
  veil: {grid: {nodes: [9, 8], origin: [0.2, 0.9, 0.33], u: [0.5, 0, 0.1], v: [0, -0.6, 0]}, material: silk}
pins:
  rail: {cloth: veil, nodes: [0, 4, 8]}
emitters:
  jet: {sphere: {radius: 0.12}, position: [0.45, 0.45, 0.18], velocity: [0, 0, 4], density: 10}
