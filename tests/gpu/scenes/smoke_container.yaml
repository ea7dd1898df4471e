# steps: 6
# A round cavity with a jet that needs substeps, a swept emitter, and a leap that takes the smoke along.
smoke: {cells: [22, 12, 13], cell_size: 0.01, buoyancy: 1}
colliders:
  cavity: {sphere: {radius: 0.052}, inside: true, position: [0.056, 0.06, 0.064]}
emitters:
  jet: {sphere: {radius: 0.015}, parent: cavity, velocity: [1, 2, 0], density: 10, temperature: 5}
publish: [smoke.temperature, smoke.velocity]
timeline:
  - {step: 3, patch: {colliders: {cavity: {position: [0.16, 0.06, 0.064]}}}}
