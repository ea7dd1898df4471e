# Two grippers fold a towel in half, and in half again. A grasp is a pin that is parented to its gripper.
name: towel
cloths:
  towel:
    grid: {nodes: [41, 27], origin: [-0.3, 0.002, -0.2], u: [0.6, 0, 0], v: [0, 0, 0.4]}
    material: wool
    bend: 4.0e-5
colliders:
  table: {plane: {normal: [0, 1, 0]}, friction: 1}
  left: {capsule: {radius: 0.01, length: 0.08}, position: [-0.29, 0.058, 0.19]}
  right: {capsule: {radius: 0.01, length: 0.08}, position: [-0.29, 0.058, -0.19]}
timeline:
  - at: 0.2
    patch: &grasp
      pins:
        left_grasp: {cloth: towel, parent: left, sphere: {radius: 0.018}, position: [0, -0.056, 0], optional: true}
        right_grasp: {cloth: towel, parent: right, sphere: {radius: 0.018}, position: [0, -0.056, 0], optional: true}
  - at: 0.2
    over: 1
    patch: {colliders: {left: {position: [-0.05, 0.27, 0.19]}, right: {position: [-0.05, 0.27, -0.19]}}}
  - at: 1.2
    over: 1
    patch: {colliders: {left: {position: [0.275, 0.07, 0.19]}, right: {position: [0.275, 0.07, -0.19]}}}
  - {at: 2.4, patch: &release {pins: null}}
  - at: 2.4
    over: 0.5
    patch: {colliders: {left: {position: [0.26, 0.12, -0.19]}, right: {position: [0.04, 0.12, -0.19]}}}
  - at: 3
    over: 0.3
    patch: {colliders: {left: {position: [0.26, 0.062, -0.19]}, right: {position: [0.04, 0.062, -0.19]}}}
  - {at: 3.4, patch: *grasp}
  - at: 3.4
    over: 1
    patch: {colliders: {left: {position: [0.26, 0.2, -0.04]}, right: {position: [0.04, 0.2, -0.04]}}}
  - at: 4.4
    over: 1
    patch: {colliders: {left: {position: [0.26, 0.082, 0.165]}, right: {position: [0.04, 0.082, 0.165]}}}
  - {at: 5.6, patch: *release}
  - at: 5.6
    over: 0.5
    patch: {colliders: {left: {position: [0.26, 0.2, 0.165]}, right: {position: [0.04, 0.2, 0.165]}}}
