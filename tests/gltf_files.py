"""Writes glTF files for the tests."""

import base64
import json
import struct

import numpy as np

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], "<f4")
TRIANGLES = np.array([[2, 3, 0], [2, 0, 1]], "<u2")
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf(dict):
    """The JSON of a file with one buffer, and one node that shows one primitive."""

    def __init__(self, positions=SQUARE, triangles=TRIANGLES, **normalized):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}])
        self.update(accessors=[], bufferViews=[])
        self.data = b""
        self.primitive = {"attributes": {"POSITION": self.add(positions, **normalized)}}
        if triangles is not None:
            self.primitive["indices"] = self.add(np.ravel(triangles))
        self["meshes"] = [{"primitives": [self.primitive]}]

    def add_view(self, data, **keys):
        self.data += bytes(-len(self.data) % 4)
        self["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)} | keys
        )
        self.data += data
        return len(self["bufferViews"]) - 1

    def add(self, array, **keys):
        """Returns the index of a new accessor. Vectors are padded to four bytes."""
        array = np.ascontiguousarray(array.astype("<f4") if array.dtype == float else array)
        rows = array.reshape(len(array), -1)
        stride = -(-rows[0].nbytes // 4) * 4 if array.ndim > 1 else rows[0].nbytes
        data = b"".join(row.tobytes().ljust(stride, b"\xff") for row in rows)
        view = self.add_view(data, **({"byteStride": stride} if stride > rows[0].nbytes else {}))
        shape = {
            "count": len(rows),
            "type": TYPES[rows.shape[1]],
            "componentType": COMPONENTS[array.dtype.str[1:]],
        }
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        self["accessors"].append({"bufferView": view} | shape | bounds | keys)
        return len(self["accessors"]) - 1

    def attach(self, name, array, **keys):
        self.primitive["attributes"][name] = self.add(array, **keys)
        return self

    def text(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps({"buffers": [{"byteLength": len(self.data), "uri": uri}]} | self)

    def glb(self, pads=True):
        text = json.dumps(self | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4 if pads else (1 - len(text)) % 4)
        data = self.data + bytes(-len(self.data) % 4 if pads else 1)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def rigged_square():
    """Its left edge follows a root joint, and its right edge is shared with a child that stands 2 further
    along z than it was bound. The rig is in centimetres, and the mesh's own node is not to count."""
    file = Gltf().attach("TEXCOORD_0", SQUARE[:, :2])
    file.attach("JOINTS_0", np.array([[0, 1, 9, 9]] * 4, "u1"))
    file.attach(
        "WEIGHTS_0", np.array([[255, 0, 0, 0], [127, 127, 0, 0]], "u1")[[0, 1, 1, 0]], normalized=True
    )
    file["nodes"] = [
        {"children": [1, 2], "scale": [0.01] * 3},
        {"mesh": 0, "skin": 0, "translation": [5, 5, 5]},
        {"name": "root", "children": [3]},
        {"name": "tip", "translation": [100, 0, 200]},
    ]
    binds = np.array([np.diag([100.0, 100, 100, 1])] * 2)
    binds[1, 3, 0] = -100
    file["skins"] = [{"joints": [2, 3], "inverseBindMatrices": file.add(binds)}]
    return file
