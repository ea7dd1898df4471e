"""Segments and the frames in them."""

import time

import numpy as np
import pytest
from harness import refused
from segment import segment_path

BALL = {"sphere": {"radius": 0.5}}


def soup(vertices):
    return {"mesh": {"positions": np.ones(3 * vertices, "f4").tobytes(), "triangles": [[0, 1, 2]]}}


def test_a_frame_describes_every_collider(sim):
    triangle = {"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]], "scale": [2, 3, 4]}
    colliders = {
        "s": BALL | {"inside": True},
        "b": {"box": {"size": [1, 2, 3]}},
        "c": {"capsule": {"radius": 1, "length": 4}},
        "p": {"plane": {"normal": [0, 0, -2]}},
        "m": {"mesh": triangle},
    }
    world = sim.create(colliders=colliders)
    shapes = {
        name: array.tolist()
        for name, array in world.frame().items()
        if name[2:] not in ("pose", "force", "torque")
    }
    assert shapes == {
        "s.sphere": [0.5],
        "s.inside": [1],
        "b.box": [1, 2, 3],
        "c.capsule": [1, 4],
        "p.plane": [0, 0, -1],
        "m.mesh.positions": [[0, 0, 0], [2, 0, 0], [0, 3, 0]],
        "m.mesh.triangles": [[0, 1, 2]],
    }
    assert (
        world.step(8).step(patch={"colliders": {"m": {"mesh": {"scale": 5}}}})["m.mesh.positions"].max() == 5
    )


def test_every_step_is_published_with_its_time(sim):
    world, began_ns = sim.create(rate=50), time.monotonic_ns()
    assert world.call("step", steps=10) == {"step": 10, "time": 0.2}
    with world.segment() as segment:
        frames = [segment.frame(number) for number in range(8, 12)]
    assert [(f.number, f.step, f.time) for f in frames] == [(k + 1, k, k / 50) for k in range(7, 11)]
    assert began_ns < frames[0].due_ns <= frames[-1].due_ns < time.monotonic_ns()


def test_the_epoch_changes_only_where_motion_breaks(sim):
    world = sim.create(colliders={"m": soup(4)})

    def breaks(**arguments):
        before = world.frame().epoch
        return world.step(**arguments).frame().epoch != before

    assert not breaks(patch={"colliders": {"m": soup(4) | {"position": [1, 0, 0]}}})
    assert breaks(patch={"colliders": {"m": {"position": [2, 0, 0]}}}, teleport=True)
    assert breaks(patch={"colliders": {"m": {"mesh": {"triangles": [[1, 2, 3]]}}}})
    assert breaks(patch={"colliders": {"b": BALL}})
    assert not breaks(steps=9)
    before = world.frame()
    world.call("reset")
    after = world.frame()
    assert after.epoch != before.epoch and (after.number, after.step) == (before.number + 1, 0)


def test_a_field_keeps_its_own_epoch_through_what_does_not_bear_on_it(sim):
    knife = {"capsule": {"radius": 0.001, "length": 1}, "sharp": True, "position": [0.4, 0, -0.1]}
    cloth = {"grid": {"nodes": [5, 5], "u": [1, 0, 0], "v": [0, 0, 1]}}
    world = sim.create(cloths={"c": cloth}, colliders={"knife": knife}, speed=0.5)

    def broken_by(patch, **manner):
        before, after = world.frame(), world.step(patch=patch, **manner).frame()
        assert after.epoch != before.epoch and (after.step_seconds, after.period_ns) == (1 / 60, 33333333)
        return {name for name in before.keys() & after.keys() if before.epochs[name] != after.epochs[name]}

    assert broken_by({"pins": {"p": {"cloth": "c", "nodes": [0]}}}) == set()
    assert broken_by({"colliders": {"knife": {"position": [0.4, 0, 0.6]}}}) == {"c.triangles", "c.uvs"}
    world.update(cloths=None, pins=None, colliders=None).update(cloths={"c": cloth})
    assert broken_by({}) == {"c.triangles", "c.uvs", "c.positions", "c.normals"}
    assert broken_by({}, teleport=True) == set(world.frame())


def test_a_reader_follows_a_segment_as_it_grows(sim):
    world = sim.create(colliders={"m": soup(3)})
    with world.segment() as segment:
        for vertices in (1000, 5, 1100, 100_000):
            old = segment.frame()
            world.update(colliders={"m": soup(vertices)})
            assert np.array_equal(segment.frame()["m.mesh.positions"], old["m.mesh.positions"])
            world.step()
            assert segment.frame()["m.mesh.positions"].sum() == 3 * vertices


def test_a_segment_is_private_reserved_locked_and_closed_with_its_world(sim):
    world = sim.create(colliders={"m": soup(100_000)})
    path = segment_path(world.info()["shm"])
    status = path.stat()
    assert status.st_mode & 0o777 == 0o400 and status.st_blocks * 512 >= status.st_size
    with world.segment() as segment:
        assert segment.writer_lives and not segment.closed
        world.call("destroy")
        assert segment.closed and not segment.writer_lives and not path.exists()


@pytest.mark.parametrize("when", ["create", "update"])
def test_the_memory_limit_refuses_and_is_freed_again(launch, when):
    sim = launch("--memory-limit", "64M")
    sim.create("hog", colliders={"m": soup(150_000)})
    small, big = sim.create("small"), {"colliders": {"m": soup(150_000)}}
    attempt = {"create": lambda: sim.create("big", **big), "update": lambda: small.update(big)}[when]
    used = sim.call("server.info")["memory_bytes"]
    with refused("limit", saying="bytes"):
        attempt()
    assert sim.call("server.info")["memory_bytes"] == used and not small.step().frame()
    sim.world("hog").call("reset")
    sim.world("hog").call("destroy")
    assert len(attempt().step()["m.mesh.positions"]) == 150_000
