"""world.save, world.restore and world.journal, and simctl's commands for them."""

import ctypes
import itertools
import json
import random
import struct
import subprocess

import numpy as np
import pytest
import yaml
from harness import BIN, refused, wait_until
from keeping import assert_same, bits, busy_scene, read_archive, replay, restore, save, steer


def write_archive(arrays):
    data = b"simdsnap" + struct.pack("<II", 1, 0)
    for name, (kind, body) in arrays.items():
        count = len(body) // {1: 1, 2: 4, 3: 4, 4: 8, 5: 8}[kind]
        data += struct.pack("<IIQ", len(name) + 1, kind, count) + name.encode() + bytes(8 - len(name) % 8)
        data += body + bytes(-len(body) % 8)
    data += bytes(16)
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64
    return data + struct.pack("<Q", checksum(data, ctypes.c_size_t(len(data))))


@pytest.mark.parametrize("seed", [1, 2])
def test_a_world_restored_before_every_step_goes_on_bit_for_bit(launch, seed):
    first, second = launch("--threads", 1), launch("--threads", 3, SIMD_CPU="baseline")
    world, copy = first.create(**busy_scene()), second.create(**busy_scene())
    choices = random.Random(seed)
    for _ in range(50):
        for _ in range(choices.randrange(3)):
            steer([world, copy], choices)
        copy = restore(second, save(copy), replace=True)
        assert copy.scene() == world.scene()
        assert_same(world.step(), copy.step())
    for key in "warnings", "timed_patches", "smoke":
        assert copy.info()[key] == world.info()[key]
    assert len(world["sheet.positions"]) > 81 and len(world["strip.positions"]) > 28  # cut, and torn


def flat_sheet(nodes, origin, rise=0):
    return {"grid": {"nodes": [nodes, nodes], "origin": origin, "u": [0.2, rise, 0], "v": [0, 0, 0.2]}}


def step_beside_a_restored_copy(world, copy):
    """Returns the copy, which has been through a snapshot, once both have taken a step."""
    copy = restore(copy.connection, save(copy), name="copy", replace=True)
    assert_same(world, copy)
    assert_same(world.step(), copy.step())
    for key in "cloths", "contact", "warnings":
        assert copy.info()[key] == world.info()[key]
    return copy


def test_restored_cloth_falls_asleep_sleeps_and_wakes_bit_for_bit(sim):
    cloths = {"lower": flat_sheet(7, [0, 0.002, 0]), "upper": flat_sheet(6, [0.01, 0.006, 0.01])}
    copy = world = sim.create(cloths=cloths, colliders={"floor": {"plane": {"normal": [0, 1, 0]}}})
    world.update(gravity=[9, -9, 0], at=1.2)
    asleep = []
    for _ in range(80):
        copy = step_beside_a_restored_copy(world, copy)
        asleep.append(copy.info()["cloths"]["upper"]["asleep"])
        if asleep[-1]:
            assert copy["floor.force"][1] < 0
    assert [state for state, _ in itertools.groupby(asleep)] == [False, True, False]


def test_restored_cloth_is_untangled_bit_for_bit(sim):
    cloths = {"level": flat_sheet(11, [0, 0, 0]), "slanted": flat_sheet(9, [0.013, -0.03, 0.007], rise=0.1)}
    ball = {"sphere": {"radius": 0.05}, "position": [0.03, -0.03, 0.1]}
    copy = world = sim.create(cloths=cloths, colliders={"ball": ball}, gravity=[0, -1, 0])
    crossings = []
    for _ in range(40):
        copy = step_beside_a_restored_copy(world, copy)
        crossings.append(copy.info()["contact"]["crossings"])
    assert crossings[0] > 0 and crossings[-1] == 0, crossings


def test_cloth_that_was_stored_without_its_sleep_starts_awake_and_falls_asleep_again(sim):
    floor = {"plane": {"normal": [0, 1, 0]}}
    world = sim.create(cloths={"c": flat_sheet(6, [0, 0.002, 0])}, colliders={"floor": floor}).step(60)
    arrays, _ = read_archive(save(world))
    of_sleep = ["calm_seconds", "surroundings", "anchors"]
    for name in [*of_sleep, "contacts", "may_be_tangled", "loaded_colliders", "loads", "contact_history"]:
        del arrays[f"cloths.c.{name}"]
    copy = restore(sim, write_archive(arrays), name="copy")
    assert world.info()["cloths"]["c"]["asleep"] and not copy.step().info()["cloths"]["c"]["asleep"]
    assert copy.step(60).info()["cloths"]["c"]["asleep"]


def test_saving_changes_nothing_and_a_copy_shows_the_same_frame_and_can_be_reset(sim):
    world, unsaved = sim.create(**busy_scene()), sim.create("unsaved", **busy_scene())
    start = bits(world)
    copy = restore(sim, save(world.step(20)), name="copy")
    assert_same(world, copy)
    assert save(restore(sim, save(copy), replace=True)) == save(copy)
    assert_same(world.step(5), unsaved.step(25))
    assert copy.call("reset")["name"] == "copy" and bits(copy) == start
    assert_same(copy.step(25), world)


def test_trouble_survives_a_snapshot_and_a_crash_and_goes_on_counting(sim):
    lost = {"sphere": {"radius": 0.01}, "position": [9, 0, 0], "density": 1}
    world = sim.create(smoke={"cells": [4, 4, 4]}, emitters={"lost": lost})
    (warning,) = world.step(3).update(emitters=None).step(2).info()["warnings"]
    assert warning.startswith("emitters.lost") and warning.endswith("(in 3 steps, last at step 3)")
    copy = restore(sim, save(world), name="copy")
    assert copy.info()["warnings"] == [warning]
    sim.kill()
    sim.start()
    for each in world, copy:
        assert each.info()["warnings"] == [warning]
        (later,) = each.update(emitters={"lost": lost}).step().info()["warnings"]
        assert later.endswith("(in 4 steps, last at step 6)")


def test_smoke_counts_in_place_of_troubles_become_warnings_and_go_on_counting(sim):
    arrays, _ = read_archive(save(sim.create(smoke={"cells": [32] * 3}).step(9)))

    def restore_with(capped, *abandoning):
        counts = {"smoke.capped_steps": capped, "smoke.abandoning_steps": abandoning}
        added = {name: (4, np.array(steps, "<u8").tobytes()) for name, steps in counts.items() if steps}
        return restore(sim, write_archive(arrays | added), replace=True)

    assert restore_with([0, 0, 0, 0]).info()["warnings"] == []
    (warning,) = restore_with([0, 0, 0, 1]).info()["warnings"]
    assert warning.startswith("smoke: transport") and warning.endswith("(in 1 step)")
    with refused("invalid", saying="smoke.capped_steps has the wrong length"):
        restore_with([1, 2, 3])

    world = restore_with([2, 3, 4, 5], 6)
    warnings = world.info()["warnings"]
    topics = {"the pressure": 2, "viscosity": 3, "diffusion": 4, "transport": 5, "a closed space": 6}
    for warning, (topic, steps) in zip(warnings, topics.items(), strict=True):
        assert warning.startswith(f"smoke: {topic}") and warning.endswith(f"(in {steps} steps)")
    assert restore(sim, save(world), name="copy").info()["warnings"] == warnings

    world.update(smoke={"diffusion": 100}, emitters={"e": {"sphere": {"radius": 0.1}, "density": 1}})
    warnings[2] = warnings[2].replace("(in 4 steps)", "(in 5 steps, last at step 10)")
    assert world.step().info()["warnings"] == warnings


def test_a_running_world_is_restored_paused_on_the_backend_asked_for(sim):
    data = save(sim.create(paused=False, backend="auto", device=3))
    with refused("exists", "name"):
        restore(sim, data)
    copy = restore(sim, data, name="copy", backend="cpu")
    assert (copy.info()["state"], sim.world("world").info()["state"]) == ("paused", "running")
    assert copy.scene() == {"name": "copy", "paused": True, "backend": "cpu"}


def test_a_damaged_snapshot_is_refused_and_changes_nothing(sim):
    world = sim.create(**busy_scene()).step(12)
    data, before, choices = save(world), bits(world), random.Random(3)
    damaged = [
        b"",
        b"name: flag\n",
        data + b"\0",
        *(data[: choices.randrange(len(data))] for _ in range(100)),
    ]
    for at in [*range(8), *range(12, 80), *range(-30, 0), *choices.sample(range(12, len(data)), 200)]:
        damaged.append(bytearray(data))
        damaged[-1][at] ^= 1 << choices.randrange(8)
    for snapshot in damaged:
        with refused("invalid", saying="snapshot"):
            restore(sim, snapshot, replace=True)
    with refused("unavailable", saying="format 2"):
        restore(sim, data[:8] + b"\2" + data[9:], replace=True)
    assert bits(world) == before and len(sim.call("world.list")) == 1


def test_arrays_that_are_unknown_are_passed_over_and_wrong_ones_are_named(sim):
    world = sim.create(**busy_scene()).step(12)
    arrays, _ = read_archive(save(world))
    copy = restore(sim, write_archive(arrays | {"later.addition": (3, bytes(8))}), name="copy")
    assert_same(copy.step(), world.step())
    for name, (kind, body) in arrays.items():
        if kind != 1 and body:
            with refused("invalid", saying=name):
                restore(sim, write_archive(arrays | {name: (1, body)}), replace=True)
        if kind in (3, 5) and body:
            with refused("invalid", saying=f"{name} is not finite"):
                restore(sim, write_archive(arrays | {name: (kind, body[:-4] + b"\xff" * 4)}), replace=True)


def test_parts_must_come_in_order(sim):
    world = sim.create(**busy_scene())
    data = save(world)
    with refused("invalid", "offset"):
        world.call("save", offset=8)
    assert sim.call("world.restore", data=data[:100], more=True) is None
    with refused("invalid", "offset"):
        sim.call("world.restore", data=data[101:], offset=101)
    for at in range(0, 30, 3):
        sim.call("world.restore", data=data[at : at + 3], offset=at, more=True)
    assert_same(restore(sim, data[30:], offset=30, name="copy"), world)


def test_saves_and_restores_sent_at_once_take_turns(sim):
    small, large = sim.create("small", journal=True), sim.create("large", smoke={"cells": [64] * 3})
    send, part = sim.connection.send, sim.call("server.info")["limits"]["snapshot_part_bytes"]
    expected = save(large.step(1))
    assert part < len(expected) <= 2 * part
    restoring = {"data": save(small), "name": "copy"}
    send("world.step", world="small", steps=1000)
    others = [send("world.save", world="small"), send("world.restore", **restoring)]
    others.append(send("world.journal", world="small"))
    parts = [send("world.save", world="large", offset=offset) for offset in (0, part)]
    assert b"".join(sim.connection.result(request)["data"] for request in parts) == expected
    saved, copy, journal = map(sim.connection.result, others)
    assert (saved["data"], copy["name"], journal["step"]) == (save(small), "copy", 1000)


def test_snapshots_in_transit_are_limited_and_freed(launch):
    sim = launch("--memory-limit", "11M")
    start = save(sim.create())[:16] + bytes(3 << 20)
    with sim.connect() as hoarder:
        hoarder.call("world.restore", data=start, more=True)
        with refused("limit", saying="bytes"):
            sim.call("world.restore", data=start, more=True)
    wait_until(lambda: sim.connection.accepts("world.restore", data=start, more=True))


@pytest.mark.parametrize("cells", [64, pytest.param(224, marks=pytest.mark.slow)])
def test_simctl_moves_a_snapshot_of_many_parts_through_files_and_pipes(sim, cells):
    """The larger one passes the limit on a message."""
    world = sim.create(smoke={"cells": [cells] * 3}, emitters={"e": {"sphere": {"radius": 1}, "density": 1}})
    world.step(int(cells < 100))
    file = sim.folder / "größe 1.snap"
    assert sim.run("simctl", "save", "world", file).stdout == ""
    limit = sim.call("server.info")["limits"]["snapshot_part_bytes" if cells < 100 else "message_bytes"]
    assert file.stat().st_size > limit
    assert sim.run("simctl", "restore", file, "--name", "007").stdout == "007\n"
    assert_same(world, sim.world("007"))
    if cells < 100:
        pipeline = f"'{BIN}/simctl' save world - | '{BIN}/simctl' restore - --replace --backend cpu --json"
        assert json.loads(subprocess.check_output(pipeline, shell=True, env=sim.environment))["step"] == 1
        assert_same(world.step(), sim.world("007").step())


def test_simctl_keeps_an_old_file_when_a_save_fails_and_names_a_bad_one(sim):
    file = sim.folder / "old.snap"
    file.write_text("old")
    assert "no world" in sim.run("simctl", "save", "nothing", file, status=1).stderr
    assert file.read_text() == "old" and not list(sim.folder.glob(".simd-*"))
    assert f"{file}: this is not a simd snapshot" in sim.run("simctl", "restore", file, status=1).stderr
    assert "No such file" in sim.run("simctl", "restore", sim.folder / "none", status=1).stderr


def test_the_journal_of_a_world_steered_in_real_time_replays_it(sim):
    world = sim.create(**busy_scene(), journal=True, paused=False, speed=4)
    choices = random.Random(4)
    while world.info()["step"] < 40:
        steer([world], choices)
    world.update(world.scene() | {"gravity": [-0.0, -9, 1e-5]})
    world.step(3).update(gravity=[1, 1, 1], at=world.info()["time"] + 0.1)
    text = sim.run("simctl", "journal", "world").stdout
    assert yaml.safe_load(text) == json.loads(text)
    sim.run("simctl", "load", "-", "--name", "copy", "--paused", input=text)
    copy = sim.world("copy").step(world.info()["step"])
    assert_same(world, copy)
    assert_same(world.step(20), copy.step(20))


def test_a_journal_goes_with_a_snapshot_and_ends_with_a_reset(sim):
    world = sim.create(**busy_scene(), journal=True).step(3).update(gravity=[1, 0, 0]).step(3)
    copy = restore(sim, save(world), name="copy").update(gravity=[0, 0, 1]).step(3)
    assert_same(copy, replay(sim, copy))
    copy.call("reset")
    assert len(copy.call("journal")["scene"]["timeline"]) == len(busy_scene()["timeline"])
    with refused("invalid", "journal"):
        sim.create("plain").call("journal")


def test_a_full_journal_says_how_far_it_reaches_and_the_world_goes_on(sim):
    mesh = {"positions": np.zeros((1 << 20, 3), "<f4").tobytes(), "triangles": [[0, 1, 2]]}
    world = sim.create(journal=True)
    for _ in range(6):
        world.step(patch={"emitters": {"e": {"mesh": mesh}}})
    journal = world.call("journal")
    assert (journal["step"], journal["complete"], len(journal["scene"]["timeline"])) == (5, False, 5)
    assert any("journal is full" in warning for warning in world.step().info()["warnings"])
