"""simctl run and record, and the files that they write."""

import json
import os
import pty
import resource
import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest
from harness import BIN, BUILD, PATIENCE_S, ROOT, wait_until
from private import traces_of_private_daemon

SHEET = {"grid": {"nodes": [5, 4], "origin": [0, 1, 0]}}
SCENE = {
    "cloths": {"c": SHEET},
    "pins": {"p": {"cloth": "c", "nodes": [0]}},
    "colliders": {"ball": {"sphere": {"radius": 0.125}, "position": [5, 6, 7]}},
}
SMOKY = SCENE | {
    "smoke": {"cells": [4, 6, 8], "origin": [1, 2, 3], "cell_size": 0.25},
    "emitters": {
        "e": {"sphere": {"radius": 0.3}, "position": [1.3, 2.5, 4.5], "density": 9, "temperature": 50}
    },
    "publish": ["smoke.temperature", "smoke.velocity", "c.velocities"],
}
needs_vdb = pytest.mark.skipif(not (BUILD / "lib/simd/vdb.so").exists(), reason="built without OpenVDB")


def bake(sim, scene, options, **keywords):
    """Runs `simctl run` into sim.folder/out."""
    line = ["run", "-", "--out", sim.folder / "out", *options.split()]
    return sim.run("simctl", *line, input=json.dumps(scene), **keywords)


def start(sim, *arguments, **environment):
    command = [BIN / "simctl", *map(str, arguments), "--out", sim.folder / "out"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=sim.environment | environment, stdout=pipe, stderr=pipe, text=True)


def logged(sim):
    log = sim.folder / "out/frames.jsonl"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def read_pc2(path):
    data = path.read_bytes()
    magic, version, vertices, first, every, frames = struct.unpack_from("<12siiffi", data)
    assert (magic, version) == (b"POINTCACHE2\0", 1)
    return first, every, np.frombuffer(data, "<f4", offset=32).reshape(frames, vertices, 3)


def read_obj(path, keyword):
    return [line.split()[1:] for line in path.read_text().splitlines() if line.split()[0] == keyword]


def vtk_array(path, heading, like, dtype=">f4"):
    data = path.read_bytes().split(heading.encode() + b"\n")[1]
    return np.frombuffer(data, dtype, like.size).reshape(like.shape)


def test_every_format_holds_the_live_worlds_bits(sim):
    summary = bake(sim, SMOKY, "--steps 9 --skip 2 --every 3 --format npy,obj,PC2,vtk --json").stdout
    assert json.loads(summary)["frames"] == 2 and [line["step"] for line in logged(sim)] == [5, 8]
    out, world = sim.folder / "out", sim.create(**SMOKY).step(2)
    first, every, cache = read_pc2(out / "c.pc2")
    assert (first, every) == (5, 3)
    for step, cached in zip((5, 8), cache, strict=True):
        frame = world.step(3).frame()
        assert np.array_equal(cached, frame["c.positions"])
        for name, field in frame.items():
            assert np.array_equal(np.load(out / f"{name}.{step:06}.npy"), field)

        obj = out / f"c.{step:06}.obj"
        corners = np.array([[corner.split("/") for corner in face] for face in read_obj(obj, "f")], int) - 1
        for column, (keyword, field) in enumerate([("v", "positions"), ("vt", "uvs"), ("vn", "normals")]):
            wanted = frame[f"c.{field}"] if field == "uvs" else frame[f"c.{field}"][frame["c.triangles"]]
            assert np.array_equal(np.array(read_obj(obj, keyword), "f4")[corners[..., column]], wanted)
        assert len(read_obj(obj, "vt")) == len(np.unique(corners.reshape(-1, 3), axis=0)) == len(cached)

        polygons = np.insert(frame["c.triangles"], 0, 3, axis=1)
        assert np.array_equal(
            vtk_array(out / f"c.{step:06}.vtk", "POLYGONS 24 96", polygons, ">u4"), polygons
        )
        for field, heading in [
            ("c.positions", "POINTS 20 float"),
            ("c.velocities", "velocities 3 20 float"),
            ("smoke.density", "LOOKUP_TABLE default"),
            ("smoke.velocity", "velocity 3 192 float"),
        ]:
            file = out / f"{field.split('.')[0]}.{step:06}.vtk"
            assert np.array_equal(vtk_array(file, heading, frame[field]), frame[field])
    assert b"DIMENSIONS 4 6 8\nORIGIN 1.125 2.125 3.125\nSPACING 0.25 0.25 0.25" in file.read_bytes()
    assert logged(sim)[1]["ball.pose"] == [5, 6, 7, 0, 0, 0, 1]


@needs_vdb
def test_openvdb_reads_every_grid_in_its_place(sim):
    vdb = pytest.importorskip("pyopenvdb")
    bake(sim, SMOKY, "--steps 4 --format vdb")
    frame = sim.create(**SMOKY).step(4).frame()
    for name in ("density", "temperature", "velocity"):
        grid = vdb.read(str(sim.folder / "out/smoke.000004.vdb"), name)
        live = frame[f"smoke.{name}"].swapaxes(0, 2)
        dense = np.zeros(live.shape, "f4")
        grid.copyToArray(dense)
        assert live.any() and np.array_equal(dense, live)
        assert grid.transform.indexToWorld((1, 0, 0)) == (1.375, 2.125, 3.125)


def test_a_missing_daemon_or_exporter_is_named(sim):
    (sim.folder / "bin").mkdir()
    line = [
        shutil.copy(BIN / "simctl", sim.folder / "bin"),
        "run",
        "-",
        "--steps=1",
        "--out=out",
        "--format=vdb",
    ]
    for cause in (f"cannot start {sim.folder}/bin/simd", "apt install g++ libopenvdb-dev"):
        done = subprocess.run(line, input=json.dumps(SMOKY), cwd=sim.folder, capture_output=True, text=True)
        assert done.returncode == 1 and cause in done.stderr and not (sim.folder / "out").exists()
        (sim.folder / "bin/simd").unlink(missing_ok=True)
        (sim.folder / "bin/simd").symlink_to(BIN / "simd")


def test_a_timeline_cannot_run_away_with_the_bake(sim):
    bake(sim, SCENE | {"speed": "max", "timeline": [{"step": 2, "patch": {"paused": False}}]}, "--steps 40")
    assert [line["step"] for line in logged(sim)] == list(range(1, 41))


@pytest.mark.parametrize(
    ("nodes", "gap", "cause"), [([3, 3], 0, "20 to 9 vertices"), ([5, 4], 2, "after a gap")]
)
def test_pc2_refuses_what_it_cannot_hold(sim, nodes, gap, cause):
    timeline = [
        {"step": 3, "patch": {"cloths": {"c": None}}},
        {"step": 3 + gap, "patch": {"cloths": {"c": {"grid": {"nodes": nodes}}}}},
    ]
    scene = {"cloths": {"c": SHEET}, "timeline": timeline}
    complaint = bake(sim, scene, "--steps 8 --format pc2", status=1).stderr
    assert cause in complaint and "--format obj" in complaint
    assert len(read_pc2(sim.folder / "out/c.pc2")[2]) == 3
    bake(sim, scene, "--steps 8 --format obj --replace")
    assert len(read_obj(sim.folder / "out/c.000008.obj", "v")) == np.prod(nodes)


def test_only_an_earlier_bake_is_replaced_and_only_when_asked(sim):
    out = sim.folder / "out"
    out.mkdir()
    (out / "c.obj").write_text("mine")
    bake(sim, SCENE, "--steps 5 --format obj,pc2")
    before = sorted(os.listdir(out))
    assert "--replace" in bake(sim, SCENE, "--steps 2 --format vtk", status=1).stderr
    bake(sim, SCENE | {"gravity": "up"}, "--steps 2 --replace", status=1)
    assert sorted(os.listdir(out)) == before

    (out / "own.pc2").write_text("mine")
    assert "own.pc2" in bake(sim, SCENE, "--steps 1 --format vtk --replace", status=1).stderr
    assert sorted(os.listdir(out)) == sorted([*before, "own.pc2"])
    (out / "own.pc2").unlink()
    bake(sim, SCENE, "--steps 1 --format vtk --replace")
    assert sorted(os.listdir(out)) == [".baked", "c.000001.vtk", "c.obj", "frames.jsonl"]


@pytest.mark.parametrize(("kind", "most_bytes"), [("obj", 200_000), ("pc2", 300_000)])
def test_a_failed_write_is_reported_and_leaves_whole_files(sim, kind, most_bytes):
    """The limit is the recorder's alone. It stands for a full disk."""
    world = sim.create(
        cloths={"c": {"grid": {"nodes": [26, 26] if kind == "pc2" else [40, 40], "u": [9, 0, 0]}}}
    )
    world.update(speed="max", cloths={"c": {"substeps": 1, "self_collision": False}}).call("resume")
    done = sim.run(
        *("simctl", "record", "world", "--out", sim.folder / "out", "--format", kind),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)),
    )
    assert f".{kind}: File too large" in done.stderr and not list(sim.folder.glob("out/.simd-*"))
    if kind == "pc2":
        assert len(read_pc2(sim.folder / "out/c.pc2")[2]) == len(logged(sim)) > 0
    else:
        assert not list(sim.folder.glob("out/*.obj"))


def test_names_stay_text(sim):
    name = '-é %s#"$(x)\u2028\\'
    bake(
        sim,
        {"cloths": {name: SHEET}, "pins": {name + "p": {"cloth": name, "nodes": [0]}}},
        "--steps 1 --format obj",
    )
    assert read_obj(sim.folder / f"out/{name}.000001.obj", "o") == [["-é__s____x___"]]
    assert f"{name}p.pose" in logged(sim)[0]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_the_private_daemon_ends_with_simctl(sim, number):
    (sim.folder / "s.json").write_text(json.dumps(SCENE))
    with start(
        sim, "run", sim.folder / "s.json", "--steps", 10**9, "--skip", 10**8, TMPDIR=str(sim.folder)
    ) as run:
        try:
            traces = traces_of_private_daemon(sim.folder)
            wait_until((sim.folder / "out/.baked").exists)
        finally:
            run.send_signal(number)
        assert run.wait(PATIENCE_S) == (1 if number == signal.SIGINT else -number)
    wait_until(lambda: not traces())


def test_a_terminal_gets_a_progress_bar(sim):
    ours, theirs = pty.openpty()
    line = [BIN / "simctl", "run", "-", "--steps=4", "--out=out"]
    subprocess.run(line, input=json.dumps(SCENE).encode(), cwd=sim.folder, stderr=theirs, check=True)
    assert b"/4 steps" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


def test_record_drops_nothing_from_an_unpaced_world(sim):
    world = sim.create(speed="max", **SCENE)
    with start(sim, "record", "world", "--steps", 200, "--format", "pc2,obj") as recorder:
        assert "paused" in recorder.stderr.readline()
        assert "another bake" in bake(sim, SCENE, "--steps 1 --replace", status=1).stderr
        world.call("resume")
        assert recorder.wait(PATIENCE_S) == 0
    wait_until(lambda: world.info()["step"] > 300)
    recorded = read_pc2(sim.folder / "out/c.pc2")[2]
    bake(sim, SCENE, "--steps 200 --format pc2 --replace")
    assert np.array_equal(recorded, read_pc2(sim.folder / "out/c.pc2")[2])


@pytest.mark.parametrize(("end", "status"), [("interrupt", 0), ("destroy", 0), ("reset", 1)])
def test_record_goes_on_until_something_ends_it(sim, end, status):
    world = sim.create(**SCENE)
    with start(sim, "record", "world", "--format", "pc2") as recorder:
        recorder.stderr.readline()
        world.step(10)
        wait_until(lambda: len(logged(sim)) == 10)
        recorder.send_signal(signal.SIGINT) if end == "interrupt" else world.call(end)
        assert recorder.wait(PATIENCE_S) == status
    assert len(read_pc2(sim.folder / "out/c.pc2")[2]) == 10


@pytest.mark.parametrize("ending", ["summary", "json", "fault"])
def test_run_ends_with_the_trouble_of_any_step_on_standard_error(sim, ending):
    lost = {"sphere": {"radius": 0.01}, "position": [9, 0, 0], "density": 1}
    timeline = [{"step": 2, "patch": {"emitters": {"lost": None}}}]
    if ending == "fault":
        timeline.append({"step": 4, "patch": {"smoke": {"vorticity": 1e4, "boundary": "periodic"}}})
    scene = SMOKY | {"emitters": SMOKY["emitters"] | {"lost": lost}, "timeline": timeline}
    options = {"summary": "--steps 5", "json": "--steps 5 --json", "fault": "--steps 200"}[ending]
    done = bake(sim, scene, f"{options} --skip 3", status=int(ending == "fault"))
    warning = "emitters.lost: did nothing, since it is outside the smoke's grid (in 2 steps, last at step 2)"
    assert f"warning: {warning}\n" in done.stderr
    assert done.stderr.count("no longer finite") == (ending == "fault")
    if ending == "json":
        assert json.loads(done.stdout)["warnings"] == [warning]


@pytest.mark.parametrize(
    ("end", "options", "saying"),
    [("kill", [], "died"), ("kill", ["--steps", 99], "died"), ("stop", [], "was stopped")],
)
def test_record_fails_with_its_daemon_and_keeps_the_frames(sim, end, options, saying):
    world = sim.create(**SCENE)
    with start(sim, "record", "world", "--format", "pc2", *options) as recorder:
        recorder.stderr.readline()
        world.step(10)
        getattr(sim, end)()
        assert recorder.wait(PATIENCE_S) == 1
        assert f"step 10: the daemon {saying}" in recorder.stderr.read()
    assert len(read_pc2(sim.folder / "out/c.pc2")[2]) == 10
    sim.start()


@pytest.mark.parametrize(
    "options",
    ["", "--steps 0", "--steps 1e3", "--steps 4 --skip 4", "--steps 4 --every 5", "--steps 1 --format npy,"],
)
def test_misuse_writes_nothing(sim, options):
    bake(sim, SCENE, options, status=2)
    assert not (sim.folder / "out").exists()


INSPECT = """
import bpy, json
for frame in range(1, bpy.context.scene.frame_end + 1):
    bpy.context.scene.frame_set(frame)
    shown = {o.name.split(".")[0]: o.evaluated_get(bpy.context.evaluated_depsgraph_get())
             for o in bpy.data.objects if not o.hide_render}
    shown["smoke"].data.grids.load()
    print("FRAME", json.dumps({
        "c": [list(shown["c"].matrix_world @ v.co) for v in shown["c"].data.vertices],
        "ball": list(shown["ball"].matrix_world.translation),
        "smoke": shown["smoke"].data.grids.frame_filepath}))
"""


@needs_vdb
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender")
@pytest.mark.parametrize(("kind", "every"), [("pc2", 3), ("obj", 1)])
def test_blender_shows_each_frame_where_it_was_simulated(sim, kind, every):
    bake(sim, SMOKY, f"--steps {6 + 3 * every} --skip 6 --every {every} --format {kind},vdb,npy")
    out, script = sim.folder / "out", ROOT / "examples/blender/import_bake.py"
    command = ["blender", "-b", "--factory-startup", "--python", script, "--python-expr", INSPECT, "--", out]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    frames = [json.loads(line[6:]) for line in done.stdout.splitlines() if line.startswith("FRAME ")]
    assert len(frames) == 3, done.stdout + done.stderr
    for line, frame in zip(logged(sim), frames, strict=True):
        x, y, z = np.load(out / f"c.positions.{line['step']:06}.npy").T
        assert np.allclose(frame["c"], np.stack([x, -z, y], 1), atol=1e-5)
        assert np.allclose(frame["ball"], [5, -7, 6], atol=1e-5)
        assert os.path.samefile(frame["smoke"], out / f"smoke.{line['step']:06}.vdb")


@needs_vdb
def test_openvdb_has_colour_where_there_is_smoke(sim):
    vdb = pytest.importorskip("pyopenvdb")
    puff = {"sphere": {"radius": 0.05}, "position": [0.08] * 3, "density": 9, "color": [1, 0.5, 0]}
    bake(
        sim,
        {"smoke": {"cells": [8] * 3}, "emitters": {"puff": puff}, "publish": ["smoke.color"]},
        "--steps 1 --format vdb",
    )
    color, density = (
        vdb.read(str(sim.folder / "out/smoke.000001.vdb"), name) for name in ("color", "density")
    )
    assert color.activeVoxelCount() == density.activeVoxelCount() < 8**3
    assert color.getConstAccessor().getValue((4, 4, 4)) == pytest.approx((1, 0.5, 0))


def test_the_fields_of_smoke_with_detail_line_up(sim):
    vdb = pytest.importorskip("pyopenvdb")
    scene = SMOKY | {"smoke": SMOKY["smoke"] | {"detail": 2}}
    bake(sim, scene, "--steps 4 --format vdb,vtk")
    fine, coarse = (
        vdb.read(str(sim.folder / "out/smoke.000004.vdb"), name) for name in ("density", "temperature")
    )
    assert fine.transform.indexToWorld((0.5, 0.5, 0.5)) == coarse.transform.indexToWorld((0, 0, 0))
    assert coarse.transform.voxelSize()[0] == 2 * fine.transform.voxelSize()[0]
    velocity = sim.create(**scene).step(4)["smoke.velocity"]
    assert (
        velocity.repeat(2, 0).repeat(2, 1).repeat(2, 2).astype(">f4").tobytes()
        in (sim.folder / "out/smoke.000004.vtk").read_bytes()
    )
