# steps: 4
# Two cameras, one on a tool, see cloth whose state is set, every primitive and a mesh.
cloths:
  sheet: {grid: {nodes: [2, 2], origin: [-0.2, 0.3, -0.2], u: [0.4, 0, 0], v: [0, 0, 0.4]}}
  scarf: {grid: {nodes: [9, 7], origin: [-2, 0.1, -0.1], u: [4, 0, 0], v: [0, 0.1, 2]}}
colliders:
  floor: {plane: {normal: [0, 1, 0]}}
  ball: {sphere: {radius: 0.1}, position: [0.4, 0.4, -0.2]}
  block: {box: {size: [0.1, 0.2, 0.3]}, position: [-0.4, 0.4, -0.3], rotation: [10, 20, 30]}
  tool: {capsule: {radius: 0.03, length: 0.2}, position: [0, 0.7, 0]}
  plate: {mesh: {positions: [[0, 0, 0], [0.3, 0, 0], [0, 0.3, 0]], triangles: [[0, 1, 2]]}, position: [0, 0.4, -0.5]}
cameras:
  room: {position: [0.1, 0.9, 1], rotation: [-30, 5, 0], size: [37, 21]}
  wrist: {parent: tool, position: [0.05, 0, 0], rotation: [-90, 0, 0], size: [16, 16], fov: 100}
timeline:
  - {step: 2, patch: {cloths: {sheet: {state: {positions: [[0, 0.5, 0], [0.4, 0.5, 0], [0, 0.5, 0.4], [0.4, 0.5, 0.4]]}}}}}
