# A cotton cloth dropped askew on a table. `simctl dump tablecloth top.force -o force.npy` gives its weight.
name: tablecloth
cloths:
  cloth:
    grid: {nodes: [64, 52], origin: [-0.8, 0, -0.65], u: [1.6, 0, 0], v: [0, 0, 1.3]}
    position: [0, 0.85, 0]
    rotation: [0, 12, 0]
colliders:
  floor: {plane: {normal: [0, 1, 0]}}
  top: {box: {size: [1, 0.04, 0.7]}, position: [0, 0.73, 0]}
  leg1: &leg {capsule: {radius: 0.025, length: 0.7}, parent: top, position: [0.42, -0.37, 0.27]}
  leg2: {<<: *leg, position: [-0.42, -0.37, 0.27]}
  leg3: {<<: *leg, position: [0.42, -0.37, -0.27]}
  leg4: {<<: *leg, position: [-0.42, -0.37, -0.27]}
