"""Sweeps towel-folding episodes, in this process or over a Ray cluster, with the same bytes either way.

python fold_sweep.py --episodes 16 --out folds.npy
python fold_sweep.py --episodes 16 --out folds.npy --ray auto --workers 8
"""

import argparse
import hashlib
from typing import Any

import numpy as np
import simd_client
from numpy.typing import NDArray

SIDE_M, NODES, RATE = 0.4, 16, 60


class Worker:
    """Has a private daemon, which ends with the worker's process."""

    def __init__(self) -> None:
        self.sim = simd_client.launch(threads=1)

    def episode(self, seed: int) -> NDArray[Any]:
        """Carries one edge of a towel over to the other, lets go, and returns where the towel lies."""
        random = np.random.default_rng(seed)
        lift_m, reach_m = random.uniform(0.1, 0.2), random.uniform(0.8, 1.0) * SIDE_M
        grid = {"nodes": [NODES, NODES], "origin": [0, 0.003, 0], "u": [SIDE_M, 0, 0], "v": [0, 0, SIDE_M]}
        scene = {
            "rate": RATE,
            "cloths": {"towel": {"grid": grid, "friction": random.uniform(0.4, 1)}},
            "colliders": {"table": {"plane": {"normal": [0, 1, 0]}}},
            "pins": {"hands": {"cloth": "towel", "nodes": [0, NODES - 1]}},
        }
        with self.sim.create(scene, paused=True) as world:
            for target in ([0, lift_m, reach_m / 2], [0, 0.02, reach_m]):
                world.step(RATE // 2, {"pins": {"hands": {"position": target}}}, over=0.5)
            world.step(RATE // 2, {"pins": {"hands": None}})
            return world.frame("towel.positions")["towel.positions"]


def sweep_here(seeds: range) -> list[NDArray[Any]]:
    worker = Worker()
    return [worker.episode(seed) for seed in seeds]


def sweep_on_ray(seeds: range, address: str, workers: int) -> list[NDArray[Any]]:
    """Each machine needs simd and simd-client installed."""
    import ray

    ray.init(address)
    remote: Any = ray.remote(num_cpus=1)(Worker)
    workers = min(workers, int(ray.cluster_resources()["CPU"]))  # any more would wait for a core for ever
    pool = ray.util.ActorPool([remote.remote() for _ in range(workers)])
    return list(pool.map(lambda worker, seed: worker.episode.remote(seed), list(seeds)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Sweeps towel-folding episodes.")
    parser.add_argument("--episodes", type=int, default=8)
    parser.add_argument("--out", help="a .npy file for the final positions, [episode, node, 3]")
    parser.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster: HOST:PORT, auto, or local")
    parser.add_argument("--workers", type=int, default=64, help="the most to start on Ray, one to a core")
    options = parser.parse_args()

    seeds = range(options.episodes)
    workers = min(options.workers, options.episodes)
    towels = np.stack(sweep_on_ray(seeds, options.ray, workers) if options.ray else sweep_here(seeds))
    for seed, towel in enumerate(towels):
        print(f"episode {seed}: folded to {np.ptp(towel[:, 2]) / SIDE_M:.0%} of its length")
    print("sha256", hashlib.sha256(towels.tobytes()).hexdigest())
    if options.out:
        np.save(options.out, towels)


if __name__ == "__main__":
    main()
