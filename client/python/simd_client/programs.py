"""Where simd's programs are, and the commands that a wheel with its own copies puts on the path."""

import os
import signal
import sys

BUNDLED = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin")


def find(name: str) -> str:
    """In the folder $SIMD_BIN, else in this package, else a bare name, for the path to be searched."""
    return os.path.join(os.environ.get("SIMD_BIN") or (BUNDLED if os.path.isdir(BUNDLED) else ""), name)


def _become(name: str) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would pass that on
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(BUNDLED, name), [name, *sys.argv[1:]])


def simd() -> None:
    _become("simd")


def simctl() -> None:
    _become("simctl")
