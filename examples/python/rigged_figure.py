"""Writes a rigged figure as a glTF file, with the clips Stand and Walk.

python rigged_figure.py figure.glb

It is the body of dressed_figure.py, which faces +z, with its arms held out while it is at rest.
"""

import json
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np
from dressed_figure import HIP, KNEE, SHOULDER, STRIDE_S, Array, Figure, X, Y, Z, smoothstep

ARMS_AT_REST, ARMS_IN_CLIPS = 70, 20  # degrees from straight down
KEY_TIMES = np.linspace(0, STRIDE_S, 37)

# Each joint's name, its parent and its place at rest.
JOINTS = [("hips", None, np.array([0, HIP[Y], 0]))] + [
    (f"{name}.{letter}", parent.format(letter), place * [side, 1, 1])
    for letter, side in (("L", 1), ("R", -1))
    for name, parent, place in (("thigh", "hips", HIP), ("shin", "thigh.{}", KNEE), ("arm", "hips", SHOULDER))
]
INDEX = {name: index for index, (name, _, _) in enumerate(JOINTS)}


class Buffer:
    """The binary part of the file, and the JSON that describes it."""

    def __init__(self) -> None:
        self.data = b""
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def add(self, rows: Any, dtype: str = "<f4") -> int:
        array = np.asarray(rows, dtype).reshape(len(rows), -1)
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": array.nbytes})
        self.accessors.append(
            {
                "bufferView": len(self.accessors),
                "componentType": {"<u2": 5123, "<u4": 5125, "<f4": 5126}[dtype],
                "count": len(array),
                "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[array.shape[1]],
                "min": array.min(axis=0).tolist(),
                "max": array.max(axis=0).tolist(),
            }
        )
        self.data += array.tobytes()
        return len(self.accessors) - 1


def skinned_body(buffer: Buffer) -> dict[str, Any]:
    figure = Figure()
    below_knee = smoothstep(figure.leg.positions[:, Y], KNEE[Y] + 0.09, KNEE[Y] - 0.09)
    # A part's vertices, its two joints, and the share of the second.
    parts: list[tuple[Array, str, str, Any]] = [(figure.trunk.positions, "hips", "hips", 0)]
    for letter, side in ("L", 1), ("R", -1):
        parts.append((figure.posed_leg(side, 0, 0), f"thigh.{letter}", f"shin.{letter}", below_knee))
        parts.append((figure.posed_arm(side, ARMS_AT_REST, 0), f"arm.{letter}", "hips", 0))
    joints = np.concatenate([np.tile([INDEX[a], INDEX[b], 0, 0], (len(at), 1)) for at, a, b, _ in parts])
    shares = np.concatenate([np.broadcast_to(share, len(at)) for at, _, _, share in parts])
    weights = np.c_[1 - shares, shares, np.zeros((len(shares), 2))]
    attributes = {
        "POSITION": buffer.add(np.concatenate([part[0] for part in parts])),
        "JOINTS_0": buffer.add(joints * (weights > 0), "<u2"),
        "WEIGHTS_0": buffer.add(weights),
    }
    return {
        "primitives": [{"attributes": attributes, "indices": buffer.add(figure.triangles.ravel(), "<u4")}]
    }


def quaternions(x_degrees: Array, z_degrees: float = 0) -> Array:
    """A turn about z, and then one about x."""
    x, z = np.radians(x_degrees) / 2, np.radians(z_degrees) / 2
    rows = np.zeros((len(x), 4))
    rows[:, X], rows[:, Y], rows[:, Z] = np.sin(x) * np.cos(z), -np.sin(x) * np.sin(z), np.cos(x) * np.sin(z)
    rows[:, 3] = np.cos(x) * np.cos(z)
    return rows


def clip(buffer: Buffer, name: str, pace: float) -> dict[str, Any]:
    """One stride on the spot."""
    turns = {}
    for letter, side in ("L", 1), ("R", -1):
        phase = 2 * np.pi * KEY_TIMES / STRIDE_S + side * np.pi / 2
        swing, lift = pace * np.sin(phase), pace * np.maximum(np.cos(phase), 0) ** 2
        turns[f"thigh.{letter}"] = quaternions(-22 * swing - 10 * lift)
        turns[f"shin.{letter}"] = quaternions(45 * lift)
        turns[f"arm.{letter}"] = quaternions(15 * swing, side * (ARMS_IN_CLIPS - ARMS_AT_REST))
    times = buffer.add(KEY_TIMES)
    return {
        "name": name,
        "samplers": [{"input": times, "output": buffer.add(keys)} for keys in turns.values()],
        "channels": [
            {"sampler": index, "target": {"node": INDEX[joint], "path": "rotation"}}
            for index, joint in enumerate(turns)
        ],
    }


def glb() -> bytes:
    buffer = Buffer()
    nodes: list[dict[str, Any]] = []
    inverse_binds = np.tile(np.eye(4), (len(JOINTS), 1, 1))  # column by column
    for index, (name, parent, place) in enumerate(JOINTS):
        nodes.append({"name": name, "translation": list(place - (JOINTS[INDEX[parent]][2] if parent else 0))})
        inverse_binds[index, 3, :3] = -place
        if parent:
            nodes[INDEX[parent]].setdefault("children", []).append(index)
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, len(JOINTS)]}],
        "nodes": [*nodes, {"name": "body", "mesh": 0, "skin": 0}],
        "meshes": [skinned_body(buffer)],
        "skins": [{"joints": list(INDEX.values()), "inverseBindMatrices": buffer.add(inverse_binds)}],
        "animations": [clip(buffer, "Stand", 0), clip(buffer, "Walk", 1)],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON")
        + text
        + struct.pack("<I4s", len(buffer.data), b"BIN")
        + buffer.data
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_bytes(glb())
