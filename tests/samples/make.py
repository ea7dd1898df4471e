"""Writes a sample of each stored format, as the built daemon has it. Run it when a format's version rises:

    PYTHONPATH=tests python3 tests/samples/make.py

Every later release must open these files, so it never replaces one.
"""

import random
import struct
import tempfile
from pathlib import Path

from harness import Daemon
from keeping import busy_scene, read_archive, save, steer


def write(name, data):
    path = Path(__file__).with_name(name)
    if not path.exists():
        path.write_bytes(data)


with tempfile.TemporaryDirectory() as folder:
    sim = Daemon(Path(folder))
    world = sim.create("sample", **busy_scene(), journal=True).step(24)
    world.update(gravity=[0, -5, 0], at=0.5).update(colliders={"ball": {"position": [0.31, 0.28, 0.3]}})
    snapshot = save(world)
    (version,) = struct.unpack_from("<I", snapshot, 8)
    write(f"snapshot-{version}.snap", snapshot)

    grid = {"grid": {"nodes": [25, 4], "u": [0.3, 0, 0], "v": [0, 0, 0.08]}, "damping": 0.1, "bend": 1e-3}
    wide = sim.create("wide", cloths={"grid": grid}, pins={"corner": {"cloth": "grid", "nodes": [0, 1, 25]}})
    write(f"snapshot-{version}-wide.snap", save(wide.step(12)))
    wide.call("destroy")

    sim.stop()
    sim.start()
    steer([world.step(3)], random.Random(1))
    world.step(3).update(air={"density": 1})
    sim.kill()
    (file,) = sim.state.iterdir()
    _, version = read_archive(file.read_bytes())[0]["log.version"]
    write(f"state-{struct.unpack('<I', version)[0]}.world", file.read_bytes())
    sim.start()  # which clears the segment that the kill left
    sim.stop()
