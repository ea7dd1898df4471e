"""The pattern-cutting exercise of examples/python, at the rates of a display and of a haptic device."""

import importlib
import statistics
import sys
from typing import Any

from experiment import EXAMPLES, Study, Table
from timing import daemon


def play(rate: int) -> list[str]:
    sys.path += [str(EXAMPLES / "python"), str(EXAMPLES.parent / "client/python")]
    client, example = (importlib.import_module(name) for name in ("simd_client", "pattern_cutting"))
    times: dict[str, list[float]] = {"whole": [], "cutting": [], "cut": []}
    with daemon() as sim, client.connect(sim.path) as connection:
        world: Any = connection.create(example.scene(rate), paused=True)
        nodes = whole = example.NODES**2
        for colliders, seconds in example.moves(world):
            world.update({"colliders": colliders}, over=seconds)
            for _ in range(round(seconds * rate)):
                world.step()
                info = world.info()
                before, nodes = nodes, info["cloths"]["gauze"]["nodes"]
                times["whole" if nodes == whole else "cutting" if nodes > before else "cut"].append(
                    info["step_ms"]["last"]
                )
    every = sorted(time for part in times.values() for time in part)
    figures = [*map(statistics.median, times.values()), statistics.mean(every), every[len(every) * 99 // 100]]
    return [f"{rate:,}", *(f"{figure:.2f}" for figure in figures)]


def exercise() -> Table:
    return [
        ["Rate", "Before the first cut", "Steps that cut", "Other steps", "Mean", "99th percentile"],
        play(60),
        play(1000),
    ]


EXPERIMENTS = [Study("tools", "Pattern cutting on 33² nodes with two driven tools, ms per step", exercise)]
