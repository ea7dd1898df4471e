"""Mesh files, from disk through simctl to the daemon's copy of the scene."""

import json
import struct

import numpy as np
import pytest

POINTS = np.array([[0, 1, 0], [1, 1, 0], [0, 0, 0], [1, 0, 0]], "<f4")
TRIANGLES = np.array([[3, 1, 0], [3, 0, 2]], "<u4")
OBJ = "v 0 1 0\nv 1 1 0\nv 0 0 0\nv 1 0 0\nf 4 2 1 3\n"


def ply_header(form):
    return (
        f"ply\nformat {form} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )


PLY = ply_header("ascii") + "0 1 0\n1 1 0\n0 0 0\n1 0 0\n4 3 1 0 2\n"
BINARY_PLY = (
    ply_header("binary_little_endian").encode() + POINTS.tobytes() + struct.pack("<B4i", 4, 3, 1, 0, 2)
)
FACETS = ["".join(f"vertex {x} {y} {z}\n" for x, y, z in corners) for corners in POINTS[TRIANGLES]]
STL = (
    "solid s\n"
    + "".join(f"facet normal 0 0 1\nouter loop\n{f}endloop\nendfacet\n" for f in FACETS)
    + "endsolid s\n"
)
BINARY_STL = struct.pack("<80sI", b"solid", 2) + b"".join(
    bytes(12) + c.tobytes() + bytes(2) for c in POINTS[TRIANGLES]
)


def on_windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def load(sim, name, content, status=0):
    (sim.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (sim.folder / "scene.yaml").write_text(f"name: w\ncolliders:\n  m:\n    mesh: {{file: {name}}}\n")
    done = sim.run("simctl", "load", sim.folder / "scene.yaml", "--paused", "--replace", status=status)
    return done.stderr if status else arrays(sim.world("w").scene()["colliders"]["m"]["mesh"])


def arrays(mesh):
    positions, triangles = np.frombuffer(mesh["positions"], "<f4"), np.frombuffer(mesh["triangles"], "<u4")
    return positions.reshape(-1, 3).tolist(), triangles.reshape(-1, 3).tolist()


def test_indexed_formats_keep_their_vertex_order(sim):
    files = [
        ("Mon Modèle.OBJ", on_windows(OBJ)),
        ("m.ply", PLY),
        ("m.Ply", on_windows(PLY)),
        ("m.ply", BINARY_PLY),
    ]
    for name, content in files:
        assert load(sim, name, content) == (POINTS.tolist(), TRIANGLES.tolist()), content


def test_binary_ply_data_may_start_with_the_byte_of_a_newline(sim):
    first = b"\n\0\x80\x3f"
    content = BINARY_PLY.replace(b"end_header\n\0\0\0\0", b"end_header\n" + first)
    assert load(sim, "m.ply", content)[0] == [[*struct.unpack("<f", first), 1, 0], *POINTS[1:].tolist()]


def test_stl_has_three_vertices_a_triangle(sim):
    for content in STL, on_windows(STL.upper()), BINARY_STL, BINARY_STL + bytes(2):
        assert load(sim, "m.stl", content) == (POINTS[TRIANGLES.ravel()].tolist(), [[0, 1, 2], [3, 4, 5]])


def test_gltf_meshes_are_placed_by_their_nodes_and_joined(sim):
    (sim.folder / "m.bin").write_bytes(POINTS.tobytes() + TRIANGLES.tobytes())
    gltf = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "translation": [0, 0, 5], "children": [1]}, {"mesh": 0, "scale": [-2, 1, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "buffers": [{"uri": "m.bin", "byteLength": 72}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 24}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": 6, "type": "SCALAR"},
        ],
    }
    positions, triangles = load(sim, "m.gltf", json.dumps(gltf))
    placed = np.concatenate([POINTS, POINTS * [-2, 1, 1]]) + [0, 0, 5]
    mirrored = TRIANGLES[:, [0, 2, 1]] + 4
    assert np.array_equal(placed[np.concatenate([TRIANGLES, mirrored])], np.array(positions)[triangles])


def test_a_bad_file_is_refused_by_name(sim):
    for name, content, reason in [
        ("m.obj", OBJ.replace("1 1 0", "1,5 1 0"), "m.obj:2: '1,5' is not a number"),
        ("m.obj", OBJ.encode("utf-16"), "m.obj is UTF-16"),
        ("m.obj", "", "m.obj has no faces"),
        ("m.fbx", OBJ, "ends in .obj, .ply"),
        ("m.ply", PLY.replace("4 3 1", "4 9 1"), "m.ply: a face names vertex 9"),
        ("m.ply", PLY[:54], "m.ply:4: the file ends too soon"),
        ("m.ply", PLY[:-4], "m.ply:14: there are fewer numbers"),
        ("m.ply", PLY.replace("1 1 0\n", "1,5 1 0\n"), "m.ply:11: '1,5' is not a number"),
        ("m.ply", BINARY_PLY[:-6], "m.ply: the file ends too soon"),
        ("m.stl", BINARY_STL[:-20], "m.stl has 164 bytes"),
        ("m.stl", STL[:-11], "m.stl has no `endsolid`"),
        ("m.stl", "", "m.stl"),
        ("m.ply", "", "m.ply"),
        ("m.glb", "not a mesh", "m.glb"),
    ]:
        message = load(sim, name, content, status=1)
        assert "scene.yaml:4: colliders.m.mesh.file: " in message and reason in message, message


def test_files_stand_wherever_a_mesh_may_and_are_found_beside_the_scene(sim):
    (sim.folder / "parts").mkdir()
    (sim.folder / "parts/square.obj").write_text(OBJ + "vt 0 0\nf 1/1 2/1 3/1\n")
    (sim.folder / "parts/corner.obj").write_text("v 0 0 7\nv 1 0 7\nv 0 1 7\nf 1 2 3\n")
    (sim.folder / "parts/scene.yaml").write_text(
        "name: w\n"
        "colliders: {a: {mesh: &square {file: square.obj}}, b: {mesh: {<<: *square, scale: 2}}}\n"
        "timeline: [{at: 0, patch: {colliders: {a: {mesh: {file: corner.obj}}}}}]\n"
    )
    sim.run("simctl", "load", "parts/scene.yaml", "--paused", cwd=sim.folder)
    world = sim.world("w").step()
    assert world["a.mesh.positions"][:, 2].tolist() == [7] * 3 and len(world["b.mesh.positions"]) == 4
    sim.run("simctl", "set", "w", "colliders: {a: {mesh: {file: parts/square.obj}}}", cwd=sim.folder)
    assert world.step()["a.mesh.positions"] == pytest.approx(POINTS)
