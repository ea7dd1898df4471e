"""What the GPU tests share. They use the stand-in driver, unless SIMD_REAL_GPU is set."""

import os
import re
from pathlib import Path

import pytest
import yaml
from harness import BIN, BUILD

SCENES = sorted((Path(__file__).parent / "scenes").glob("*.yaml"))
STANDIN = BUILD / "tests/standin/libcuda.so.1"
ON_STANDIN = {"LD_LIBRARY_PATH": str(STANDIN.parent)}
REAL_GPU = bool(os.environ.get("SIMD_REAL_GPU"))
# A folder of prebuilt programs may hold them all in bin/.
TRACED = BIN / "simd-traced" if (BIN / "simd-traced").exists() else BUILD / "tests/simd-traced"

needs_standin = pytest.mark.skipif(not STANDIN.exists(), reason="built without nvcc")


def load_scene(name):
    (scene,) = (scene for scene in SCENES if scene.stem == name)
    return yaml.safe_load(scene.read_text())


def steps_of(scene):
    return int(re.match(r"# steps: (\d+)", scene.read_text())[1])


def play(daemon, scene, backend):
    """Runs a scene file for the steps that its first line gives, as the world `played`, and saves it."""
    copy = daemon.folder / scene.name
    copy.write_text(f"{scene.read_text()}\nbackend: {backend}\n")
    daemon.run("simctl", "load", copy, "--name", "played", "--paused")
    world = daemon.world("played").step(steps_of(scene))
    world.call("save")  # which has kernels of its own
    world.call("destroy")
