"""Prints the figures of docs/validation-smoke.md, and draws its plots into docs/images.

Run it after `make`, as `PYTHONPATH=tests python3 tests/physics/plot_smoke.py`. It takes about a minute.
"""

import tempfile
from pathlib import Path

import flows
import numpy as np
from harness import ROOT, Daemon
from matplotlib.figure import Figure


def two_plots():
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    return figure, figure.subplots(1, 2)


def save(figure, name):
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    figure.savefig(ROOT / "docs/images" / name, dpi=90)


def plot_cavity(sim):
    figure, both = two_plots()
    for colour, (reynolds, cells, seconds) in enumerate([(100, 64, 15), (1000, 128, 40)]):
        lines = flows.cavity(sim, reynolds, cells, seconds)
        print(f"cavity, Re {reynolds}, {cells}²: largest error {flows.cavity_error(lines):.4f}")
        for axes, (ours, known) in zip(both, lines, strict=True):
            axes.plot(*ours, f"C{colour}", label=f"Re {reynolds}, simd on {cells}²")
            axes.plot(*known, f"C{colour}o", fillstyle="none", label=f"Re {reynolds}, Ghia et al.")
    both[0].set(xlabel="y", ylabel="u at x = 0.5, in lid speeds")
    both[1].set(xlabel="x", ylabel="v at y = 0.5, in lid speeds")
    save(figure, "smoke-cavity.png")


def plot_vortex(sim):
    figure, (amplitude, error) = two_plots()
    for cells in (16, 32, 64):
        times, measured, exact = flows.taylor_green(sim, cells, viscosity=0.01)
        print(f"Taylor-Green, {cells}²: largest error {np.abs(measured / exact - 1).max():.2%}")
        amplitude.plot(times, measured, "o", fillstyle="none", label=f"{cells}²")
        error.plot(times, 100 * (measured / exact - 1), label=f"{cells}²")
    amplitude.plot(times, exact, "k", linewidth=1, label="exp(−2νk²t)")
    amplitude.set(xlabel="seconds", ylabel="amplitude")
    error.set(xlabel="seconds", ylabel="error, %")
    save(figure, "smoke-vortex.png")


def plot_fast_jet(sim):
    world, steps = flows.fast_jet(sim), np.arange(1, 301)
    cfl, lost, hottest = np.transpose(
        [
            (world.step().info()["smoke"]["cfl"], flows.imbalance(world), world["smoke.temperature"].max())
            for _ in steps
        ]
    )
    print(f"jet: cfl up to {cfl.max():.1f}, imbalance {lost.max():.1e}, hottest {hottest.max():.2f} K of 50")
    figure, (speed, balance) = two_plots()
    speed.plot(steps, cfl, label="cfl")
    speed.set(xlabel="step", ylabel="cells a step", ylim=0)
    balance.plot(steps, lost * 1e6, label="smoke unaccounted for")
    balance.set(xlabel="step", ylabel="millionths of what was emitted")
    save(figure, "smoke-jet.png")


def main():
    (ROOT / "docs/images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        sim = Daemon(Path(folder))
        try:
            plot_cavity(sim)
            plot_vortex(sim)
            plot_fast_jet(sim)
            for nodes in (3, 5, 12, 33):
                print(f"plate of {nodes}² nodes: drag coefficient {flows.plate_drag(sim, nodes):.2f}")
        finally:
            sim.stop()


if __name__ == "__main__":
    main()
