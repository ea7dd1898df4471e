"""How speed follows the vector width, the threads, a world's size and the number of worlds."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from cases_cloth import drape
from cases_papers import swinging_sheet
from cases_smoke import closed_plume
from experiment import Scene, Study, Table
from garment import as_mesh, dress, hung_by_one_side
from tables import figure
from timing import BATCHES, ceilings, daemon, in_turns, seconds_for, step_ms

WIDTHS = ("baseline", "avx2", "avx512")
SUBSTEPS = 40

# The least that a step must do. A node's substep takes this much arithmetic for stretch and shear alone: two
# distance constraints and a cell, or two membrane triangles, in kernels/cloth/constraints/.
GRID_OPERATIONS, MESH_OPERATIONS = 150, 400
# A cell's velocity, smoke, heat and pressure are read and written once, and its smoke is published.
CELL_BYTES = 4 * (2 * 6 + 1)


def sheet(side: int) -> Scene:
    """Its cells are of one size, like a garment's, since finer cloth does more in a substep."""
    size = (side - 1) / 100
    grid = {"nodes": [side, side], "u": [size, 0, 0], "v": [0, 0, size]}
    return swinging_sheet(side, grid=grid, substeps=SUBSTEPS)


def garment(nodes: int) -> Scene:
    positions, triangles = dress(nodes)
    return hung_by_one_side(positions * (nodes / 4000) ** 0.5, triangles, substeps=SUBSTEPS)


def side_by_side(sims: list[Any], scene: Scene, warm_up: int, steps: int) -> list[float]:
    worlds = [sim.create(**scene).step(warm_up) for sim in sims]
    times = in_turns(worlds, steps)
    for world in worlds:
        world.call("destroy")
    return times


def widths() -> Table:
    with ExitStack() as stack:
        started = [stack.enter_context(daemon(SIMD_CPU=width)) for width in WIDTHS]
        sims = {sim.call("server.info")["backends"]["cpu"]["reason"]: sim for sim in started}
        table = [["World", *(f"`{width}`" for width in list(sims)[1:])]]
        for name, scene in (
            ("128² sheet", sheet(128)),
            ("Dress", garment(4000)),
            ("64³ plume", closed_plume(64)),
        ):
            ms = dict(zip(sims, side_by_side(list(sims.values()), scene, 20, 10), strict=True))
            table.append([name, *(figure(ms["baseline"] / ms[width], "×") for width in list(ms)[1:])])
    return table


def threads() -> Iterator[list[str]]:
    cores = len(os.sched_getaffinity(0))
    counts = [1, 2, *(count for count in (4, 8, 16, 32, 64) if count <= cores)]
    yield ["World", *(f"{count} threads" for count in counts[1:])]
    with ExitStack() as stack:
        sims = [stack.enter_context(daemon(count)) for count in counts]
        for name, scene, warm_up, steps in (
            ("400² sheet", sheet(400), 1, 2),
            ("Dress of 100,000 nodes", garment(100_000), 1, 2),
            ("Dress of 4,000 nodes", garment(4000), 20, 10),
            ("128³ plume", closed_plume(128), 5, 2),
            ("64² drape", drape(), 30, 10),
        ):
            one, *more = side_by_side(sims, scene, warm_up, steps)
            yield [name, *(figure(one / ms, "×") for ms in more)]


def items_in(world: Any) -> int:
    """A step's cells, or its nodes times its substeps."""
    if cloth := world.info().get("cloths", {}).get("sheet"):
        return int(cloth["nodes"] * cloth["substeps"])
    return int(world["smoke.density"].size)


def sizes() -> Table:
    operation_ns, byte_ns = (1 / ceilings()[name] for name in ("operations_per_ns", "memory_bytes_per_ns"))
    table = [["Small and large world", "Small", "Large", "Growth", "Lower bound", "Large over the bound"]]
    for name, scenes, floor_ns in (
        ("128² and 405² sheets", (sheet(128), sheet(405)), GRID_OPERATIONS * operation_ns),
        ("Dresses of 4,000 and 60,000", (garment(4000), garment(60_000)), MESH_OPERATIONS * operation_ns),
        ("64³ and 138³ plumes", (closed_plume(64), closed_plume(138)), CELL_BYTES * byte_ns),
    ):
        with daemon(2) as sim:
            worlds = [sim.create(f"world {k}", **scene).step(10) for k, scene in enumerate(scenes)]
            times = zip(worlds, in_turns(worlds, 4), strict=True)
            usual, tenfold = (1e6 * ms / items_in(world) for world, ms in times)
        growth = figure(tenfold / usual, "×")
        floor = [figure(floor_ns, digits=2), figure(tenfold / floor_ns, "×", 2)]
        table.append([name, figure(usual), figure(tenfold), growth, *floor])
    return table


def step_together(sim: Any, worlds: list[Any], steps: int) -> None:
    for request in [sim.connection.send("world.step", world=world.name, steps=steps) for world in worlds]:
        sim.connection.result(request)


def many_worlds() -> Table:
    table = [["64 small worlds, and one as large as all", "Throughput of the small"]]
    for name, small, large in (
        ("32² and 256² sheets", sheet(32), sheet(256)),
        ("24³ and 96³ plumes", closed_plume(24), closed_plume(96)),
    ):
        with daemon() as sim:
            one, many = sim.create(**large), [sim.create(f"small {k}", **small) for k in range(64)]
            step_together(sim, [one, *many], 10)
            shares = [
                step_ms(one, 8) / (1000 * seconds_for(step_together, sim, many, 8) / 8)
                for _ in range(BATCHES)
            ]
        percent = 100 * sorted(shares)[BATCHES // 2]
        table.append([name, figure(percent, "%")])
    return table


def creation() -> Table:
    table = [["A million nodes, with default settings", "Seconds"]]
    for name, cloth in (
        ("Grid", {"grid": {"nodes": [1000, 1000]}}),
        ("Dress, ring by ring", {"mesh": as_mesh(*dress(1_000_000, shuffled=False))}),
        ("Dress, in random order", {"mesh": as_mesh(*dress(1_000_000))}),
    ):
        with daemon() as sim:
            seconds = seconds_for(sim.create, cloths={"cloth": cloth})
            sim.world("world").call("destroy")
        table.append([name, figure(seconds, digits=2)])
    return table


EXPERIMENTS = [
    Study("scaling-widths", "Speed-up over `baseline`, which has four lanes", widths),
    Study("scaling-threads", "Speed-up over one thread", threads),
    Study("scaling-sizes", "Nanoseconds for a node's substep or a cell's step", sizes),
    Study("scaling-worlds", "Many worlds at once", many_worlds),
    Study("scaling-creation", "Creating a cloth", creation),
]
