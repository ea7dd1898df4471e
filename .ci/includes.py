"""Fails if folders of C source include each other, directly or round a longer circle."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path


def is_outermost(file: Path) -> bool:
    """A program's main.c and the tables of kernels gather the folders below their own."""
    return file.name == "main.c" or (file.parts[0] == "kernels" and file.name == "list.h")


def main() -> None:
    uses: dict[Path, dict[Path, str]] = defaultdict(
        dict
    )  # by folder: those it includes, each with an example
    for file in map(Path, sys.argv[1:]):
        for name in [] if is_outermost(file) else re.findall(r'^#include "(.*)"', file.read_text(), re.M):
            if Path(name).parent != file.parent:
                uses[file.parent][Path(name).parent] = f"{file} includes {name}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        links = (uses[user][used] for used, user in zip(circle, circle[1:], strict=False))
        sys.exit("Includes must point one way, but\n  " + "\n  ".join(links))


if __name__ == "__main__":
    main()
