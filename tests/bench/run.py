"""Times the experiments in cases_*.py on real daemons, prints Markdown tables, and plots them.

A time is wall-clock, from asking for a run of steps until its last frame is readable.
"""

import argparse
import importlib
import importlib.util
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from experiment import Case, Experiment

Results = dict[str, dict[int, float]]  # milliseconds, by series and size
harness: Any = importlib.import_module("harness")  # the tests' own, which has no types
BATCHES = 5


@contextmanager
def daemon(threads: int | None = None) -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="simd-bench-") as folder:
        started = harness.Daemon(Path(folder), *(["--threads", threads] if threads else []))
        try:
            yield started
        finally:
            started.stop()


def find_backends() -> dict[str, str]:
    """What each available backend runs on. The stand-in driver counts as none."""
    with daemon() as sim:
        statuses = sim.call("server.info")["backends"]
    found = {
        name: str(status["reason"])
        for name, status in statuses.items()
        if status["available"] and "stand-in" not in status["reason"]
    }
    if re.search("llvmpipe|softpipe", found.get("gles", "")):
        found["gles in software"] = found.pop("gles")
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    found["cpu"] = (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {found['cpu']}"
    )
    return found


def measure(case: Case, backend: str, seconds: float) -> float:
    """The mean over a case's own steps, or else the median of batches that together take about `seconds`."""
    with daemon(case.threads) as sim:
        world = sim.create(**{**(case.scene() if callable(case.scene) else case.scene), "backend": backend})

        def step_seconds(steps: int) -> float:
            start = time.perf_counter()
            world.step(steps)
            return (time.perf_counter() - start) / steps

        guess = step_seconds(case.warm_up) if case.warm_up else seconds
        if case.steps:
            return 1000 * step_seconds(case.steps) / case.parts
        steps = max(1, round(seconds / BATCHES / guess))
        times = sorted(step_seconds(steps) for _ in range(BATCHES if guess < seconds else 1))
        return 1000 * times[len(times) // 2] / case.parts


def run(experiment: Experiment, backends: dict[str, str], seconds: float) -> Results:
    results: Results = {}
    for case in experiment.cases:
        for backend in filter(backends.__contains__, case.backends):
            milliseconds = measure(case, backend.split()[0], seconds)
            results.setdefault(f"{case.series}, {backend}", {})[case.size] = milliseconds
    return results


def table(experiment: Experiment, results: Results) -> str:
    sizes = sorted({size for times in results.values() for size in times})
    rows = [[experiment.sizes.capitalize(), *(f"{size:,}" for size in sizes)], ["---", *["--:"] * len(sizes)]]
    for series, times in results.items():
        rows.append(
            [series, *(f"{float(f'{times[size]:.3g}'):g}" if size in times else "" for size in sizes)]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def plot(experiment: Experiment, results: Results, path: Path) -> None:
    figure = importlib.import_module("matplotlib.figure").Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.add_subplot(title=experiment.title)
    if all(len(times) == 1 for times in results.values()):
        bars = axes.barh(list(results), [next(iter(times.values())) for times in results.values()])
        axes.bar_label(bars, fmt="%.3g", padding=3)
        axes.margins(x=0.1)
    else:
        for series, times in results.items():
            axes.loglog(list(times), list(times.values()), marker="o", label=series)
        axes.set(xlabel=experiment.sizes, ylabel="ms")
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the experiments whose names hold one of these")
    parser.add_argument("--backends", default="cpu,cuda,gles")
    parser.add_argument("--seconds", type=float, default=0.5, help="to spend on timing each case")
    parser.add_argument("--out", type=Path, default=harness.BUILD / "bench", help="the folder for plots")
    parser.add_argument("--list", action="store_true", help="only name the backends and experiments")
    parser.add_argument("--require-gpu", action="store_true", help="fail unless CUDA has a real GPU")
    options = parser.parse_args()

    backends = {name: what for name, what in find_backends().items() if name.split()[0] in options.backends}
    print(*(f"{name}: {what}" for name, what in backends.items()), sep="\n", flush=True)
    if options.require_gpu and "cuda" not in backends:
        sys.exit("CUDA has no GPU here; `simctl call server.info` gives the reason")
    modules = [
        importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("cases_*.py"))
    ]
    experiments: list[Experiment] = [each for module in modules for each in module.EXPERIMENTS]
    chosen = [
        each for each in experiments if not options.words or any(word in each.name for word in options.words)
    ]
    if options.list or not chosen:
        print("experiments:", *(each.name for each in experiments))
        sys.exit(0 if chosen else 2)
    for experiment in chosen:
        results = run(experiment, backends, options.seconds)
        print(f"\n{experiment.title} ({experiment.name})\n")
        print(
            table(experiment, results) if results else "Not measured: it needs another backend.", flush=True
        )
        if results and importlib.util.find_spec("matplotlib"):
            plot(experiment, results, options.out / f"{experiment.name}.png")
            print(f"\nPlot: {options.out / experiment.name}.png")
        elif results:
            print("\nNo plot: matplotlib is not installed.")


if __name__ == "__main__":
    main()
