"""A cloth is cut into tiles to suit the machine, and they change no bit of its motion."""

import pytest
from bench.garment import as_mesh, dress
from keeping import assert_same
from rig import ON_STANDIN, needs_standin

pytestmark = needs_standin

CLOTHS = {
    "garment": {"mesh": as_mesh(*dress(4000))},
    "grid": {"grid": {"nodes": [67, 59], "origin": [-0.5, 1, 0], "u": [1, 0, 0], "v": [0, -0.8, 0.1]}},
    "skewed": {"grid": {"nodes": [67, 59], "origin": [-0.5, 1, 0], "u": [1, 0, 0], "v": [0.4, -0.8, 0.1]}},
}


@pytest.mark.parametrize("name", CLOTHS)
def test_any_number_of_tiles_gives_the_same_bits_through_a_cut(launch, name):
    blade = {"capsule": {"radius": 0.001, "length": 2}, "rotation": [90, 0, 0], "sharp": True}
    scene = {
        "cloths": {"c": CLOTHS[name] | {"substeps": 16}},
        "pins": {"p": {"cloth": "c", "nodes": list(range(40))}},
        "colliders": {"blade": blade | {"position": [-0.8, 0.6, 0]}},
        "timeline": [{"at": 0, "over": 0.05, "patch": {"colliders": {"blade": {"position": [0, 0.6, 0]}}}}],
    }
    alone = launch("--threads", 1).create(**scene)
    given = alone.info()["cloths"]["c"]["nodes"]
    assert alone.step(5).info()["cloths"]["c"]["nodes"] > given
    for threads in 2, 16:
        assert_same(alone, launch("--threads", threads).create(**scene).step(5))
    assert_same(alone, launch(**ON_STANDIN).create(backend="cuda", **scene).step(5))
