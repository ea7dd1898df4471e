"""glTF, read by its specification."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from bench.garment import dress
from gltf_files import SQUARE, TRIANGLES, Gltf, rigged_square


@pytest.fixture
def read(sim):
    def read_file(content, name=None, status=0):
        content = content.text() if isinstance(content, Gltf) else content
        name = name or ("m.glb" if isinstance(content, bytes) else "m.gltf")
        (sim.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (sim.folder / "scene.yaml").write_text(f"name: w\ncolliders: {{m: {{mesh: {{file: {name}}}}}}}")
        done = sim.run("simctl", "load", sim.folder / "scene.yaml", "--paused", "--replace", status=status)
        if status:
            return done.stderr
        mesh = sim.world("w").scene()["colliders"]["m"]["mesh"]
        kinds = [("positions", "<f4", (-1, 3)), ("triangles", "<u4", (-1, 3)), ("uvs", "<f4", (-1, 3, 2))]
        return [np.frombuffer(mesh.get(key, b""), kind).reshape(shape) for key, kind, shape in kinds]

    return read_file


def flipped(uvs):
    return uvs * [1, -1] + [0, 1]


@pytest.mark.parametrize("form", ["text", "glb", "unpadded", "windows"])
def test_vertices_keep_the_files_order(read, form):
    file = Gltf().attach("TEXCOORD_0", SQUARE[:, :2] / 4).attach("NORMAL", SQUARE * np.float32("nan"))
    del file["accessors"][-1]["min"], file["accessors"][-1]["max"]
    content = {"text": file.text(), "glb": file.glb(), "unpadded": file.glb(pads=False)}.get(form)
    positions, triangles, uvs = read(content or "\ufeff" + file.text().replace(", ", ",\r\n"))
    assert np.array_equal(positions, SQUARE) and np.array_equal(triangles, TRIANGLES)
    assert np.array_equal(uvs, flipped(SQUARE[:, :2] / 4)[TRIANGLES])


@pytest.mark.parametrize("kind", ["i1", "u1", "<i2", "<u2"])
@pytest.mark.parametrize("normalized", [False, True])
def test_quantised_positions_and_uvs_get_their_size_back(read, kind, normalized):
    most = np.iinfo(kind).max
    sign, unit = -1 if "i" in kind else 1, 1 if normalized else 1 / most
    file = Gltf((sign * most * SQUARE).astype(kind), normalized=normalized)
    file.attach("TEXCOORD_0", (most * SQUARE[:, :2]).astype(kind), normalized=normalized)
    file["nodes"][0]["scale"] = [3 * unit] * 3
    transform = {"KHR_texture_transform": {"offset": [0.25, 0], "scale": [unit / 2, unit / 4]}}
    file["materials"] = [
        {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": transform}}}
    ]
    file.primitive["material"] = 0
    file["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_texture_transform"]
    positions, _, uvs = read(file)
    assert positions == pytest.approx(3 * sign * SQUARE)
    assert uvs == pytest.approx(flipped(SQUARE[:, :2] * [0.5, 0.25] + [0.25, 0])[TRIANGLES])


def test_morph_targets_take_their_default_weights_and_may_be_sparse(read):
    file = Gltf()
    indices = {"bufferView": file.add_view(bytes([3])), "componentType": 5121}
    sparse = {"count": 1, "indices": indices, "values": {"bufferView": file.add_view(SQUARE[2].tobytes())}}
    file["accessors"].append({"count": 4, "type": "VEC3", "componentType": 5126, "sparse": sparse})
    file.primitive["targets"] = [{"POSITION": 0}, {"POSITION": 2}]
    file["meshes"][0]["weights"] = [0.5, 0]
    assert read(file)[0] == pytest.approx(1.5 * SQUARE)
    file["nodes"][0]["weights"] = [0, 2]
    assert read(file)[0].tolist() == [*SQUARE[:3].tolist(), [2, 3, 0]]


def test_a_skinned_mesh_stands_where_its_joints_put_it(read):
    assert read(rigged_square())[0] == pytest.approx(SQUARE + SQUARE[:, :1] * [0, 0, 1], abs=1e-6)


def test_nodes_place_their_meshes_by_matrix_or_by_parts_and_only_the_default_scene_counts(read):
    file = Gltf()
    matrix = [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]
    turned = {"mesh": 0, "rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [2, 1, 1], "translation": [1, 0, 0]}
    file.update(nodes=[{"mesh": 0}, turned, {"matrix": matrix, "mesh": 0, "children": [1]}], scene=1)
    file["scenes"].append({"nodes": [2]})

    def quarter(points):
        return points[:, [1, 0, 2]] * [-1, 1, 1]

    expected = quarter(np.concatenate([SQUARE, quarter(SQUARE * [2, 1, 1]) + [1, 0, 0]])) + [0, 0, 5]
    assert read(file)[0] == pytest.approx(expected, abs=1e-6)
    del file["scene"], file["scenes"], file["nodes"]
    assert np.array_equal(read(file)[0], SQUARE)


def test_instances_are_each_a_copy(read):
    file, places = Gltf(), np.array([[0.0, 0, 1], [0, 0, 2]])
    attributes = {"TRANSLATION": file.add(places)}
    file["nodes"][0] |= {
        "scale": [2, 2, 2],
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}},
    }
    assert np.array_equal(read(file)[0], 2 * (places[:, None] + SQUARE).reshape(-1, 3))


@pytest.mark.parametrize("mode, order", [(5, [0, 1, 3, 2, 2, 2]), (6, [0, 1, 2, 3]), (4, [0, 1, 2, 0, 2, 3])])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_strips_fans_and_lists_all_face_the_same_way(read, mode, order, is_indexed):
    file = Gltf(triangles=np.array(order, "u1")) if is_indexed else Gltf(SQUARE[order], None)
    file.primitive["mode"] = mode
    positions, triangles, _ = read(file)
    a, b, c = positions[triangles].transpose(1, 0, 2)
    assert np.cross(b - a, c - a)[:, 2].tolist()[:2] == [1, 1] and np.abs(np.cross(b - a, c - a)).sum() == 2


def test_a_buffer_may_be_a_file_with_an_escaped_name_and_unused_ones_may_be_missing(sim, read):
    file = Gltf()
    (sim.folder / "100% châle.bin").write_bytes(file.data)
    file["buffers"] = [
        {"uri": "100%25%20ch%C3%A2le.bin", "byteLength": len(file.data)},
        {"uri": "textures.bin"},
    ]
    file["extensionsRequired"] = ["KHR_materials_unlit", "KHR_texture_basisu"]
    assert np.array_equal(read(file)[0], SQUARE)


def garment():
    positions, triangles = dress(600)
    return Gltf(positions.astype("<f4"), triangles.astype("<u2")).attach(
        "TEXCOORD_0", 3 * positions[:, :2].astype("<f4")
    )


def assert_same_surface(found, expected, tolerance):
    """Compressors reorder vertices and faces, so each face is matched with the nearest."""

    def faces(mesh):
        corners = mesh[0][mesh[1]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        return np.c_[corners.mean(axis=1), mesh[2].mean(axis=1), normals]

    apart = np.abs(faces(found)[:, None] - faces(expected)).max(axis=2)
    assert len(found[1]) == len(expected[1]) and apart.min(axis=0).max() < tolerance


@pytest.mark.skipif(not shutil.which("gltfpack"), reason="gltfpack is not installed")
@pytest.mark.parametrize("options", ["", "-c", "-cc"])
def test_what_gltfpack_writes_is_read(sim, read, options):
    file = garment()
    file.update(images=[{"uri": "absent.png"}], textures=[{"source": 0}])
    file["materials"], file.primitive["material"] = [{"normalTexture": {"index": 0}}], 0
    plain = read(file)
    subprocess.run(
        ["gltfpack", "-i", "m.gltf", "-o", "packed.gltf", *options.split()], cwd=sim.folder, check=True
    )
    assert_same_surface(read((sim.folder / "packed.gltf").read_text()), plain, 2e-3)


def test_draco_is_read(sim, read):
    file = garment()
    plain = positions, triangles, uvs = read(file)
    lines = [f"v {x} {y} {z}" for x, y, z in positions] + [
        f"vt {u} {v}" for u, v in flipped(uvs).reshape(-1, 2)
    ]
    lines += [
        "f " + " ".join(f"{v + 1}/{3 * t + k + 1}" for k, v in enumerate(row))
        for t, row in enumerate(triangles)
    ]
    (sim.folder / "m.obj").write_text("\n".join(lines) + "\n")
    command = ["draco_encoder", "-i", "m.obj", "-o", "m.drc", "-qp", "14", "-qt", "14"]
    subprocess.run(command, cwd=sim.folder, check=True, capture_output=True)
    for accessor in file["accessors"]:
        del accessor["bufferView"]
    compressed = (sim.folder / "m.drc").read_bytes()
    draco = {"bufferView": file.add_view(compressed), "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}
    file.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    file["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    assert_same_surface(read(file.glb()), plain, 1e-3)
    draco["bufferView"] = file.add_view(compressed[:200])
    assert "Draco data is damaged" in read(file.glb(), status=1)


@pytest.mark.parametrize(
    "path, value, reason",
    [
        ("extensionsRequired", ["ACME_bends"], "requires the extension ACME_bends"),
        ("asset.version", "1.0", "not glTF 2"),
        ("accessors.0.count", 5, "mesh 0: accessor 0: it reaches past the end"),
        ("accessors.0.count", 4e9, "more than"),
        ("accessors.0.byteOffset", -4, "reaches past the end"),
        ("accessors.0.type", "VEC2", "`type` does not suit"),
        ("accessors.2.count", 3, "TEXCOORD_0 has 3 rows for 4 vertices"),
        ("accessors.1.componentType", 5125, "reaches past the end"),
        ("bufferViews.0.byteLength", 10**6, "buffer 0 is cut short"),
        ("buffers", [{"uri": "lost.bin"}], "lost.bin: No such file"),
        ("buffers", [{"uri": "https://example.invalid/m.bin"}], "is not a file beside it"),
        ("buffers", [{"uri": "data:;base64,?"}], "no valid base64"),
        ("nodes.1.mesh", 7, "`meshes` has no item 7"),
        ("nodes.3.children", [0], "its own ancestor"),
        ("nodes.3.children", [1], "node 1 has two parents"),
        ("nodes.0.scale", [1], "`scale` must be a list of 3"),
        ("skins.0.joints", [2], "vertex 1 names joint 1, and its skin has 1"),
        ("skins.0.joints", [2, 3, 0], "only 2 inverse bind matrices"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, path, value, reason):
    holder = file = json.loads(rigged_square().text())
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        holder = holder[key]
    holder[last] = value
    message = read(json.dumps(file), status=1)
    assert "m.gltf: " in message and reason in message


def test_a_glb_that_is_cut_short_is_refused(read):
    assert "ends too soon" in read(Gltf().glb()[:100], status=1)
    assert "cut short" in read(Gltf().glb()[:-8], status=1)
