# A cape of 2,000 nodes on a figure of twelve capsules, which walks, stops and turns.
name: cape
cloths:
  cape:
    grid: {nodes: [40, 50], origin: [-0.4, 1.56, -0.15], u: [0.8, 0, 0], v: [0, -1.1, -0.02]}
pins:
  collar: {cloth: cape, box: {size: [0.3, 0.01, 0.1]}, parent: trunk, position: [0, 0.36, -0.15]}
colliders:
  trunk: {capsule: {radius: 0.14, length: 0.35}, position: [0, 1.2, 0]}
  head: {capsule: {radius: 0.09, length: 0.05}, parent: trunk, position: [0, 0.45, 0]}
  shoulders: {capsule: {radius: 0.06, length: 0.36}, parent: trunk, position: [0, 0.24, 0], rotation: [0, 0, 90]}
  hips: {capsule: {radius: 0.11, length: 0.14}, parent: trunk, position: [0, -0.25, 0], rotation: [0, 0, 90]}
  left_arm: &arm {capsule: {radius: 0.05, length: 0.25}, parent: trunk, position: [0.24, 0.08, 0]}
  right_arm: {<<: *arm, position: [-0.24, 0.08, 0]}
  left_forearm: &forearm {capsule: {radius: 0.04, length: 0.25}, parent: left_arm, position: [0, -0.28, 0]}
  right_forearm: {<<: *forearm, parent: right_arm}
  left_thigh: &thigh {capsule: {radius: 0.08, length: 0.35}, parent: trunk, position: [0.1, -0.48, 0]}
  right_thigh: {<<: *thigh, position: [-0.1, -0.48, 0]}
  left_shin: &shin {capsule: {radius: 0.06, length: 0.35}, parent: left_thigh, position: [0, -0.42, 0]}
  right_shin: {<<: *shin, parent: right_thigh}
timeline:
  - {at: 0, over: 2, patch: {colliders: {trunk: {position: [0, 1.2, 1.6]}}}}
  - at: 0
    over: 0.5
    patch: &left_stride
      colliders:
        left_thigh: &forward {rotation: [-18, 0, 0]}
        right_thigh: &back {rotation: [18, 0, 0]}
        left_arm: *back
        right_arm: *forward
  - at: 0.5
    over: 0.5
    patch: &right_stride
      colliders: {left_thigh: *back, right_thigh: *forward, left_arm: *forward, right_arm: *back}
  - {at: 1, over: 0.5, patch: *left_stride}
  - {at: 1.5, over: 0.5, patch: *right_stride}
  - {at: 2, over: 0.5, patch: *left_stride}
  - {at: 2.5, over: 1, patch: {colliders: {trunk: {rotation: [0, 120, 0]}}}}
  - {at: 3.5, over: 0.5, patch: *right_stride}
