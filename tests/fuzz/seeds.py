"""The fuzzers' first inputs. `seeds.py FOLDER` writes each one's to FOLDER/NAME/."""

import random
import sys
from pathlib import Path

from gltf_files import rigged_square
from harness import ROOT, encode
from keeping import busy_scene, random_update

OBJ = b"""# a quad, a concave pentagon and a triangle
mtllib absent.mtl
v 0 0 0
v 1 0 0\r
v 1 1 0 1.0
v 0 1 0
v 0.5 0.5 1e-3
vt 0 0
vt 1 1
vn 0 0 1
f 1/1/1 2/2/1 3/1/1 4/2/1
f 1 2 3 5 4
f -1//1 -2//1 \\
  -3//1
"""
PLY = b"""ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
property list uchar float texcoord
element tristrips 1
property list int int vertex_indices
end_header
0 0 0
1 0 0
0 1 0
3 0 1 2 6 0 0 1 0 0 1
7 0 1 2 -1 2 1 0
"""
STL = b"solid s\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n"


def seeds():
    choices = random.Random(1)
    updates = [random_update(choices) for _ in range(24)]
    small = {
        "cloths": {"sheet": {"grid": {"nodes": [3, 3]}}},
        "smoke": {"cells": [2, 3, 4], "boundary": "periodic"},
    }
    return {
        "message": [encode([0, 1, "world.update", [update]]) for update in updates[:8]],
        "scene": [b"".join(map(encode, [scene, *updates])) for scene in (busy_scene(), small)],
        "mesh": [OBJ, PLY, STL, rigged_square().glb()],
        "snapshot": [path.read_bytes() for path in sorted((ROOT / "tests/samples").glob("*.snap"))],
    }


def write_seeds(folder):
    for name, inputs in seeds().items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / name / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
