# steps: 8
# A painted cape that a clip carries, sewn to a panel with a render mesh; a tetrahedron under pressure; and a
# strip that is stitched to itself.
skeletons:
  rig:
    parents: [0]
    rest: [[0, 0, 0, 0, 0, 0, 1, 1, 1, 1]]
    joints: [0]
    inverse_binds: [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]]
    clips: [{name: turn, tracks: [[0, 1, 2]], times: [0, 1], values: [[0, 0, 0, 1], [0, 0.6, 0, 0.8]]}]
    clip: turn
colliders:
  back:
    mesh:
      positions: [[0, 1.1, -0.02], [0.4, 1.1, -0.02], [0.2, 0.5, -0.02]]
      triangles: [[0, 1, 2]]
      joints: [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
      weights: [[1, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]]
    skeleton: rig
cloths:
  cape:
    grid: {nodes: [3, 3], origin: [0.1, 1, 0], u: [0.2, 0, 0], v: [0, -0.2, 0]}
    skin: {from: back, max_distance: [0, 0, 0, 0.01, 0.01, 0.01, 0.1, 0.1, 0.1], backstop: 0.002, inertia: 0.5}
    paint: {density: [1, 1, 1, 2, 2, 2, 3, 3, 3], shrink: 0.95, friction: 2}
  hem:
    grid: {nodes: [3, 2], origin: [0.1, 0.79, 0], u: [0.2, 0, 0], v: [0, -0.1, 0]}
    render: {mesh: {positions: [[0.1, 0.78, 0.01], [0.3, 0.78, 0.01], [0.2, 0.7, 0.01]], triangles: [[0, 1, 2]]}}
  pouch:
    mesh: {positions: [[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.1]], triangles: [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]}
    pressure: 20
  tube:
    grid: {nodes: [5, 2], origin: [1, 0, 0], u: [0.2, 0, 0], v: [0, 0.05, 0]}
    stitches: [[0, 4], [5, 9]]
seams:
  join: {a: {cloth: cape, nodes: [6, 7, 8]}, b: {cloth: hem, nodes: [0, 1, 2]}}
