"""What keeping worlds costs, and how costs grow from a usual size to ten times it. `make measure` runs it.

Times are the daemon's processor time on one thread, its kernel's share included, so that neither other work
on the machine nor the disk's speed counts. Each daemon runs under caps on its memory and its time.
"""

import ctypes
import resource
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from harness import Daemon
from keeping import save

MEMORY_LIMIT, DATA_CAP, SECONDS_CAP = "1G", 10 << 30, 120  # each world's stack counts as 8 MiB of data


def sheet(side):
    cloth = {"grid": {"nodes": [side, side]}, "self_collision": False}
    return {"cloths": {"c": cloth}, "pins": {"p": {"cloth": "c", "nodes": [0, side - 1]}}}


def plume(side):
    fire = {"sphere": {"radius": 0.1}, "position": [0.5, 0.15, 0.5], "density": 5, "temperature": 30}
    return {"smoke": {"cells": [side] * 3, "cell_size": 1 / side}, "emitters": {"fire": fire}}


def cap(sim):
    resource.prlimit(sim.process.pid, resource.RLIMIT_DATA, (DATA_CAP, DATA_CAP))
    resource.prlimit(sim.process.pid, resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


@contextmanager
def daemon(*options):
    with tempfile.TemporaryDirectory() as folder:
        sim = Daemon(Path(folder), "--threads", 1, "--memory-limit", MEMORY_LIMIT, *options)
        try:
            cap(sim)
            yield sim
        finally:
            sim.stop()


def spent_ms(sim):
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(sim.process.pid, ctypes.byref(clock))
    return 1e3 * time.clock_gettime(clock.value)


def cost_ms(sim, work):
    before = spent_ms(sim)
    work()
    return spent_ms(sim) - before


def recovery_ms(sim):
    sim.kill()
    sim.start()
    cap(sim)
    sim.call("world.list")
    return spent_ms(sim)


def keeping():
    """The two daemons take turns, so that both meet the same conditions."""
    print("| World | Step, µs | Kept, µs | Cost |\n|---|---|---|---|")
    for label, scene, steps in (
        ("2² cloth", sheet(2), 1000),
        ("64² cloth", sheet(64), 4),
        ("48³ smoke", plume(48), 4),
    ):
        with daemon("--no-state") as plain, daemon() as kept:
            worlds, turns = [sim.create(**scene) for sim in (plain, kept)], 0
            while spent_ms(kept) < 4200:
                turns += 1
                for world in worlds[:: 1 if turns % 2 else -1]:
                    world.step(steps)
            without, within = (1e3 * spent_ms(sim) / turns / steps for sim in (plain, kept))
            print(f"| {label} | {without:.1f} | {within:.1f} | {within / without - 1:+.1%} |")


def round_trip():
    """By the wall clock, through Python."""
    with daemon("--no-state") as plain, daemon() as kept:
        times = {sim.create(**sheet(2)): [] for sim in (plain, kept)}
        for _ in range(20):
            for world, taken in times.items():
                for _ in range(500):
                    start = time.perf_counter()
                    world.step()
                    taken.append(1e6 * (time.perf_counter() - start))
        without, within = map(statistics.median, times.values())
        print(
            f"A step of the 2² cloth, from request to reply: {without:.0f} µs, and {within:.0f} µs if kept."
        )


def snapshot_costs(sim, scene):
    world, data = sim.create(**scene), []
    saving = cost_ms(sim, lambda: data.append(save(world)))
    restoring = cost_ms(sim, lambda: sim.call("world.restore", data=data[0], replace=True))
    return {
        "snapshot, MB": len(data[0]) / 1e6,
        "save": saving,
        "restore": restoring,
        "recover": recovery_ms(sim),
    }


def world_costs(sim, count):
    creating = cost_ms(sim, lambda: [sim.create(f"w{k}", **sheet(4)).step() for k in range(count)])
    return {
        "create": creating,
        "list": cost_ms(sim, lambda: sim.call("world.list")),
        "recover": recovery_ms(sim),
    }


def patch_costs(sim, count):
    timeline = [{"step": k, "patch": {"gravity": [k % 7, 0, 0]}} for k in range(count)]
    costs = {"create": cost_ms(sim, lambda: sim.create(timeline=timeline, journal=True))}
    world = sim.world("world")
    costs["apply"] = cost_ms(sim, lambda: world.step(count))
    return costs | {"journal": cost_ms(sim, lambda: world.call("journal")), "recover": recovery_ms(sim)}


def sizes():
    jobs = [
        ("64² and 202² cloth", lambda sim, side: snapshot_costs(sim, sheet(side)), 64, 202),
        ("64³ and 138³ smoke", lambda sim, side: snapshot_costs(sim, plume(side)), 64, 138),
        ("100 and 1,000 worlds", world_costs, 100, 1000),
        ("10,000 and 100,000 timed patches", patch_costs, 10_000, 100_000),
    ]
    print("| Job | Measure, in ms unless stated | Usual | Ten times | Ratio |\n|---|---|---|---|---|")
    for label, job, *both in jobs:
        costs = []
        for size in both:
            with daemon() as sim:
                costs.append(job(sim, size))
        for row, (name, usual) in enumerate(costs[0].items()):
            large = costs[1][name]
            print(f"| {'' if row else label} | {name} | {usual:.1f} | {large:.1f} | {large / usual:.1f} |")


if __name__ == "__main__":
    for table in keeping, round_trip, sizes:
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
            print()
