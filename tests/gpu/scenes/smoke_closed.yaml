# steps: 8
# A sealed box with odd counts: a tool moves through fog, and suction needs make-up air.
smoke: {cells: [19, 14, 11], cell_size: 0.05, buoyancy: 2, vorticity: 2, decay: 0.5, boundary: {y_min: no_slip}}
colliders:
  tool: {capsule: {radius: 0.08, length: 0.2}, position: [0.25, 0.4, 0.3], rotation: [20, 0, 50]}
emitters:
  fog: {box: {size: [0.7, 0.5, 0.4]}, position: [0.45, 0.35, 0.3], density: 20, temperature: 3}
  jet: {sphere: {radius: 0.12}, position: [0.7, 0.2, 0.25], velocity: [-5, 4, 1]}
  nozzle: {sphere: {radius: 0.01}, position: [0, 0.2, 0], parent: tool, suction: 0.01}
publish: [smoke.temperature, smoke.velocity]
timeline:
  - {at: 0, over: 0.1, patch: {colliders: {tool: {position: [0.6, 0.45, 0.3], rotation: [0, 30, 90]}}}}
