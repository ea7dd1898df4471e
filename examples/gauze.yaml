# Pattern cutting: 75 mm of gauze is clamped on two edges. Forceps hold it in tension while a blade cuts
# a circle, and then lift the disc out. `grip.force` is the force on the forceps.
name: gauze
cloths:
  gauze:
    grid: {nodes: [33, 33], origin: [-0.0375, 0, -0.0375], u: [0.075, 0, 0], v: [0, 0, 0.075]}
    material: gauze
pins:
  left: {cloth: gauze, box: {size: [0.001, 0.01, 0.08]}, position: [-0.0375, 0, 0]}
  right: {cloth: gauze, box: {size: [0.001, 0.01, 0.08]}, position: [0.0375, 0, 0]}
  grip: {cloth: gauze, sphere: {radius: 0.003}, parent: forceps, position: [0, -0.017, 0]}
colliders:
  left_clamp: {box: {size: [0.006, 0.003, 0.08]}, position: [-0.041, 0, 0]}
  right_clamp: {box: {size: [0.006, 0.003, 0.08]}, position: [0.041, 0, 0]}
  forceps: {capsule: {radius: 0.0015, length: 0.03}, position: [0, 0.017, 0]}
  # The blade goes round by turning the hub that it hangs from.
  hub: {sphere: {radius: 0.001}, position: [0, -0.025, 0]}
  blade: {capsule: {radius: 0.0004, length: 0.03}, parent: hub, position: [0.022, 0.025, 0], sharp: true}
timeline:
  - {at: 0, over: 0.5, patch: {colliders: {forceps: {position: [0, 0.024, 0]}}}}
  - {at: 0.5, over: 1, patch: {colliders: {hub: {rotation: [0, 130, 0]}}}}
  - {at: 1.5, over: 1, patch: {colliders: {hub: {rotation: [0, 260, 0]}}}}
  - {at: 2.5, over: 1, patch: {colliders: {hub: {rotation: [0, 390, 0]}}}}
  - {at: 3.5, patch: {colliders: {blade: null, hub: null}}}
  - {at: 3.6, over: 1, patch: {colliders: {forceps: {position: [0, 0.045, 0]}}}}
