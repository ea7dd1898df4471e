"""simview's sequences of pictures, of a world that does not reach the next one."""

import subprocess
from contextlib import contextmanager

from harness import BIN, PATIENCE_S, refused, wait_until

SHEET = {"grid": {"nodes": [20, 20]}}
PINS = {"corner": {"cloth": "c", "nodes": [0]}}


@contextmanager
def failing_after_a_picture(sim, saying, *options):
    """The block starts once the first picture is there."""
    command = [BIN / "simview", "world", "--size", "8x8", "--png", sim.folder / "p.png", *options]
    with subprocess.Popen(command, env=sim.environment, stderr=subprocess.PIPE, text=True) as viewer:
        try:
            wait_until((sim.folder / "p.000001.png").exists)
            yield
            complaint = viewer.communicate(timeout=PATIENCE_S)[1]
        finally:
            viewer.kill()
    assert viewer.returncode == 1 and saying in complaint
    assert [picture.name for picture in sim.folder.glob("*.png")] == ["p.000001.png"]


def test_a_fault_ends_a_sequence_that_follows_the_world(sim):
    world = sim.create(cloths={"c": SHEET | {"solver": "semi_euler", "substeps": 2}}, pins=PINS)
    options = "--frames", "2", "--every", "600", "--follow"
    with failing_after_a_picture(sim, "has faulted", *options), refused("faulted"):
        world.step(600)


def test_steps_that_are_interrupted_give_no_picture(sim):
    world = sim.create(cloths={"c": SHEET}, pins=PINS)
    with failing_after_a_picture(sim, "another call stopped", "--frames", "2", "--every", "999999"):
        wait_until(lambda: world.info()["step"] > 0)
        world.call("pause")
