"""Daemons to time, and the machine's ceilings.

A time is wall-clock, from asking for a run of steps until its last frame is readable.
"""

import importlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from experiment import Case, Scene

harness: Any = importlib.import_module("harness")  # the tests' own, which has no types
PROGRAMS: Path = harness.BUILD / "bench"
BATCHES = 5


@contextmanager
def daemon(threads: int | None = None, **environment: str) -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="simd-bench-") as folder:
        started = harness.Daemon(Path(folder), *(["--threads", threads] if threads else []), **environment)
        try:
            yield started
        finally:
            started.stop()


def seconds_for(work: Callable[..., object], *arguments: object, **keywords: object) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def step_ms(world: Any, steps: int) -> float:
    return 1000 * seconds_for(world.step, steps) / steps


def measure(case: Case, backend: str, seconds: float) -> float:
    """The mean over a case's own steps, or else the median of batches that together take about `seconds`."""
    with daemon(case.threads) as sim:
        world = sim.create(**{**(case.scene() if callable(case.scene) else case.scene), "backend": backend})
        guess = step_ms(world, case.warm_up) / 1000 if case.warm_up else seconds
        if case.steps:
            return step_ms(world, case.steps) / case.parts
        steps = max(1, round(seconds / BATCHES / guess))
        times = [step_ms(world, steps) for _ in range(BATCHES if guess < seconds else 1)]
        return statistics.median(times) / case.parts


def in_turns(worlds: list[Any], steps: int) -> list[float]:
    """Each world's median ms a step. They take turns, so that all meet the same changes in the machine."""
    turns = [[step_ms(world, steps) for world in worlds] for _ in range(BATCHES)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def from_the_start(sim: Any, scene: Scene, steps: int) -> float:
    """The median of three new worlds' ms a step."""
    times = []
    for _ in range(3):
        world = sim.create(**scene)
        times.append(step_ms(world, steps))
        world.call("destroy")
    return statistics.median(times)


@cache
def ceilings() -> dict[str, float]:
    lines = subprocess.check_output([PROGRAMS / "ceilings"], text=True).splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}
