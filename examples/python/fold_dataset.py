"""Writes a data set of depth images and actions, in which a noisy script folds towels.

    python fold_dataset.py folds --episodes 256
    python fold_dataset.py folds --episodes 256 --ray auto

The folder gets one .npy file of records for each batch of episodes. An episode depends only on its seed, so
the files have the same bytes on one machine or many, whichever workers fail. Run it again to go on where it
stopped. It needs `simd-client[learning]`, and Ray for --ray.
"""

import argparse
import hashlib
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import simd_client
from simd_client.learning import ClothVectorEnv, ScriptedPolicy

ACTION_NOISE = 0.02  # as a share of half the table
RETRIES = 10  # of a shard whose worker or daemon has died


@dataclass(frozen=True)
class Settings:
    """All that a shard's bytes depend on."""

    batch: int  # episodes in a shard
    actions: int  # the most in an episode
    image_size: int
    release: str = simd_client.__version__


def make_shard(settings: Settings, index: int, threads: int | None = None) -> bytes:
    """A .npy file, with a record for each action: what was seen before it, and the score after it."""
    seeds = range(index * settings.batch, (index + 1) * settings.batch)
    noises = [np.random.default_rng([seed, 1]) for seed in seeds]
    records = []
    with closing(
        ClothVectorEnv(len(seeds), task="fold", image_size=settings.image_size, threads=threads)
    ) as env:
        policy, is_running = ScriptedPolicy(env), np.ones(len(seeds), bool)
        seen, _ = env.reset(seed=list(seeds))
        for turn in range(settings.actions):
            noise = [random.normal(0, ACTION_NOISE, env.single_action_space.shape) for random in noises]
            actions = np.clip(policy(seen) + noise, -1, 1).astype(np.float32)
            depths = seen["depth"]
            seen, _, is_solved, _, info = env.step(actions)
            records += [
                (seeds[k], turn, depths[k], actions[k], info["score"][k]) for k in np.flatnonzero(is_running)
            ]
            is_running &= ~is_solved
            if not is_running.any():
                break
    fields = [
        ("seed", "<u4"),
        ("turn", "<u4"),
        ("depth", "<f4", depths.shape[1:]),
        ("action", "<f4", actions.shape[1:]),
        ("score", "<f4"),
    ]
    file = io.BytesIO()
    np.save(file, np.sort(np.array(records, fields), order=["seed", "turn"]))
    return file.getvalue()


def make_on_ray(settings: Settings, indices: list[int], address: str) -> Iterator[tuple[int, bytes]]:
    """Gives the shards as they are done. Ray repeats one whose worker is lost."""
    import ray

    ray.init(address)
    task: Any = ray.remote(num_cpus=1, max_retries=RETRIES, retry_exceptions=[simd_client.Error])(make_shard)
    waiting: list[int] = indices[::-1]
    running: dict[Any, int] = {}
    while waiting or running:
        while waiting and len(running) < 2 * max(ray.cluster_resources().get("CPU", 0), 1):
            index = waiting.pop()
            running[task.remote(settings, index, threads=1)] = index
        [done], _ = ray.wait(list(running))
        yield running.pop(done), ray.get(done)


def write_whole(path: Path, data: bytes) -> None:
    """A file that is there is complete, whenever this process is killed or the power fails."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def claim_folder(folder: Path, settings: Settings) -> None:
    """Shards that were made with other settings must not be mixed in."""
    record = folder / "settings.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not record.exists() or not any(folder.glob("shard-*.npy")):
        write_whole(record, json.dumps(asdict(settings)).encode())
    elif (earlier := json.loads(record.read_bytes())) != asdict(settings):
        sys.exit(f"{folder} was begun with {earlier}, not {asdict(settings)}; use those, or another folder")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes a data set of towel-folding episodes.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--episodes", type=positive, default=64, help="rounded up to whole batches")
    parser.add_argument("--batch", type=positive, default=16, help="episodes in each file")
    parser.add_argument("--actions", type=positive, default=4, help="the most in an episode")
    parser.add_argument("--image-size", type=positive, default=128, help="pixels a side, from 32 to 4096")
    parser.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster: HOST:PORT, auto, or local")
    options = parser.parse_args()

    settings = Settings(options.batch, options.actions, options.image_size)
    claim_folder(options.folder, settings)
    paths = [
        options.folder / f"shard-{index:06}.npy" for index in range(-(-options.episodes // options.batch))
    ]
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    print(f"{len(paths) - len(missing)} of {len(paths)} shards are there", flush=True)
    shards = ((index, make_shard(settings, index)) for index in missing)
    for done, (index, data) in enumerate(
        make_on_ray(settings, missing, options.ray) if options.ray else shards
    ):
        write_whole(paths[index], data)
        print(f"{len(paths) - len(missing) + done + 1} of {len(paths)}: {paths[index].name}", flush=True)
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes())
    print("sha256", digest.hexdigest())


if __name__ == "__main__":
    main()
