# Hot smoke rises from a small fire and leaves through the open top.
name: plume
smoke:
  cells: [64, 96, 64]
  origin: [-0.64, 0, -0.64]
  cell_size: 0.02
  boundary: {y_max: outflow}
  vorticity: 4
  decay: 0.1
emitters:
  fire: {sphere: {radius: 0.1}, position: [0, 0.13, 0], density: 8, temperature: 80}
timeline:
  # A nudge, so that the column is not perfectly symmetric.
  - {at: 0.3, patch: {emitters: {draught: {sphere: {radius: 0.08}, position: [-0.12, 0.3, 0.05], velocity: [0.6, 0, 0.2]}}}}
  - {at: 0.6, patch: {emitters: {draught: null}}}
