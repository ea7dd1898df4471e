# Keyhole surgery in a sealed cavity 11 cm across. A cautery tip works its way over an organ and smokes
# where it cuts; then a nozzle comes in and clears the view, at 20 litres a minute.
# simview suits its opacity to each picture, so give it `--opacity 150` to watch the air clear.
# `--scope scope` shows what the surgeon sees.
name: surgery
smoke:
  cells: [48, 48, 48]
  origin: [-0.06, -0.06, -0.06]
  cell_size: 0.0025
  viscosity: 1.5e-5
  vorticity: 8
colliders:
  cavity: {sphere: {radius: 0.058}, inside: true}
  liver: {capsule: {radius: 0.022, length: 0.04}, position: [0, -0.04, -0.004], rotation: [0, 10, 90]}
  gallbladder: {sphere: {radius: 0.012}, position: [0.016, -0.034, 0.022]}
  scope: {pivot: true, position: [0, 0.022, 0.047], rotation: [-38, 0, 0]}

  # Each instrument is posed by its tip, and the rest hangs on that.
  tip: {sphere: {radius: 0.002}, position: [-0.028, 0.005, 0.005], rotation: [0, 0, 35]}
  shaft: {capsule: {radius: 0.0025, length: 0.075}, parent: tip, position: [0, 0.0405, 0]}
  nozzle: {sphere: {radius: 0.004}, position: [0.034, 0.034, 0], rotation: [0, 0, -45]}
  tube: {capsule: {radius: 0.0035, length: 0.065}, parent: nozzle, position: [0, 0.0325, 0]}
emitters:
  suction: {sphere: {radius: 0.007}, parent: nozzle, position: [0, -0.005, 0], suction: 0}
  inlet: {sphere: {radius: 0.005}, position: [-0.02, 0.045, -0.01], velocity: [0.3, -0.05, 0.1], flow: 5.0e-5} # 3 litres of gas a minute
timeline:
  - {at: 0, over: 0.5, patch: {colliders: {tip: {position: [-0.018, -0.0155, 0]}}}}
  - at: 0.5
    patch:
      emitters:
        burn: {sphere: {radius: 0.0045}, parent: tip, position: [0.002, 0, 0], density: 60, temperature: 25}
  - {at: 0.5, over: 3, patch: {colliders: {tip: {position: [0.012, -0.0155, -0.004], rotation: [0, 0, 50]}}}}
  - {at: 3.5, patch: {emitters: {burn: null}}}
  - {at: 3.5, over: 1, patch: {colliders: {tip: {position: [-0.025, 0.012, 0], rotation: [0, 0, 45]}}}}
  - {at: 3.5, over: 1, patch: {colliders: {nozzle: {position: [0.014, 0.016, 0]}}}}
  - {at: 4, over: 0.5, patch: {emitters: {suction: {suction: 3.3e-4}}}}
  - {at: 10, over: 0.5, patch: {emitters: {suction: {suction: 0}}}}
