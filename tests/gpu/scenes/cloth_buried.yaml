# steps: 4
# The middle of the sheet starts inside a closed mesh, which turns and swells, and a corner inside a box.
cloths:
  sheet:
    grid: {nodes: [21, 19], origin: [-0.15, 0.07, -0.14], u: [0.3, 0, 0], v: [0, 0, 0.28]}
colliders:
  gem:
    mesh:
      positions: [[0.1, 0, 0], [-0.1, 0, 0], [0, 0.1, 0], [0, -0.1, 0], [0, 0, 0.1], [0, 0, -0.1]]
      triangles: [[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], [3, 1, 5], [0, 3, 5]]
  crate: {box: {size: [0.06, 0.06, 0.06]}, position: [0.14, 0.05, 0.13]}
timeline:
  - at: 0
    over: 1
    patch:
      colliders:
        gem:
          rotation: [0, 40, 0]
          mesh:
            positions: [[0.12, 0, 0], [-0.1, 0, 0], [0, 0.11, 0], [0, -0.1, 0], [0, 0, 0.1], [0, 0, -0.1]]
