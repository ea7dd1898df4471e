"""Mesh files, from disk through simctl to the daemon's copy of the scene."""

import json
import struct

import jsonschema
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


def varied_ply(form, faces="list uchar int vertex_indices", element="face", rows=((4, 3, 1, 0, 2),)):
    """A bare remark, unknown elements, colours that are not finite, and the faces before the vertices."""
    header = (
        f"ply\nformat {form} 1.0\nMade by a scanner\nelement nothing 3\nelement camera 1\n"
        f"property list uchar short lens\nelement {element} {len(rows)}\nproperty {faces}\nelement vertex 4\n"
        "property float red\nproperty double x\nproperty char y\nproperty ushort z\nend_header\n"
    )
    if form == "ascii":
        body = "2 7 7\n" + "".join(" ".join(map(str, row)) + " 255 0 0\n" for row in rows)
        return header + body + "".join(f"-nan(ind) {x} {y} {z}\n" for x, y, z in POINTS)
    order = ">" if "big" in form else "<"
    body = struct.pack(f"{order}B2h", 2, 7, 7)
    body += b"".join(struct.pack(f"{order}B{len(row) - 1}i", *row) for row in rows)
    vertices = b"".join(struct.pack(f"{order}fdbH", np.nan, x, int(y), int(z)) for x, y, z in POINTS)
    return header.encode() + body + vertices


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_is_read_whatever_else_it_holds(sim, form):
    with_lines = varied_ply(form, rows=[(2, 0, 1), (4, 3, 1, 0, 2)])
    assert load(sim, "m.ply", with_lines) == (POINTS.tolist(), TRIANGLES.tolist())
    strips = varied_ply(form, element="tristrips", rows=[(9, 1, 0, 3, 2, 2, -1, 3, 1, 0)])
    assert load(sim, "m.ply", strips)[1] == [[1, 0, 3], [3, 0, 2], [3, 1, 0]]


def test_ply_uvs_go_by_corner_or_else_by_vertex(sim):
    header = PLY.split("end_header")[0].replace(
        "float z", "float z\nproperty float texture_u\nproperty float t"
    )
    vertices = "".join(f"{x} {y} {z} {x} {y}\n" for x, y, z in POINTS)
    faces = "3 3 1 0 6 1 2 3 4 nan nan\n3 3 0 2 0\n"
    load(
        sim,
        "m.ply",
        header.replace("face 1", "face 2")
        + f"property list uchar float texcoord\nend_header\n{vertices}{faces}",
    )
    uvs = np.frombuffer(sim.world("w").scene()["colliders"]["m"]["mesh"]["uvs"], "<f4")
    assert uvs.tolist() == [1, 2, 3, 4, 0, 0, 1, 0, 0, 1, 0, 0]


def test_obj_colours_and_normals_may_be_anything(sim):
    content = OBJ.replace("0\n", "0 nan -nan(ind) 1.#QNAN\n") + "vn nan nan nan\nvt nan nan\n"
    assert load(sim, "m.obj", content) == (POINTS.tolist(), TRIANGLES.tolist())


def test_a_scene_may_name_its_schema(sim):
    scene = {"$schema": "./scene.schema.json", "name": "w", "paused": True}
    (sim.folder / "scene.json").write_text(json.dumps(scene))
    sim.run("simctl", "load", sim.folder / "scene.json")
    assert sim.world("w").scene() == {"name": "w", "paused": True}
    jsonschema.validate(scene, sim.call("server.schema")["scene"])


def test_binary_ply_data_may_start_with_the_byte_of_a_newline(sim):
    first = b"\n\0\x80\x3f"
    content = BINARY_PLY.replace(b"end_header\n\0\0\0\0", b"end_header\n" + first)
    assert load(sim, "m.ply", content)[0] == [[*struct.unpack("<f", first), 1, 0], *POINTS[1:].tolist()]


def test_stl_has_three_vertices_a_triangle(sim):
    for content in STL, on_windows(STL.upper()), BINARY_STL, b"\xff\xfes\0o" + BINARY_STL[5:] + bytes(2):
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
        ("m.ply", PLY.replace("4 3 1", "4 9 1"), "m.ply:14: a face names vertex 9"),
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
