"""What the C library keeps for a program that watches worlds and does not receive."""

from itertools import chain

from harness import BUILD


def kept_after(sim, *calls):
    """The last call's reply follows the notifications of all before it."""
    words = chain(*calls, ("server.info", "", ""))
    return sorted(sim.run(BUILD / "tests/watcher", *words).stdout.splitlines())


def test_only_the_latest_change_of_each_world_is_kept(sim):
    sim.create("a")
    sim.create("b")
    watches = [("world.watch", name, "") for name in "ab"]
    steps = [("world.step", name, "") for name in "aab" * 50]
    assert kept_after(sim, *watches, *steps) == ["a paused 100", "b paused 50"]


def test_the_end_of_a_world_is_kept_when_another_takes_its_name(sim):
    sim.create("a")
    watch, step = ("world.watch", "a", ""), ("world.step", "a", "")
    replace = ("world.destroy", "a", ""), ("world.create", "", "scene: {name: a, paused: true}")
    assert kept_after(sim, watch, step, *replace, watch, step, step) == ["a destroyed 1", "a paused 2"]
