# A dress is sewn round a figure, which then walks. First make the figure, in this folder:
#     python3 ../python/rigged_figure.py figure.glb
name: dress
skeletons:
  figure: {file: figure.glb, clip: Walk}
colliders:
  body: {mesh: {file: figure.glb}, skeleton: figure}
cloths:
  dress:
    pattern: {file: dress.json, spacing: 0.02}
    skin: {from: body}
