"""Fixtures that give each test its own daemons. harness.py has what they return."""

import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import Daemon

# A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def folder():
    """A private folder whose path, unlike tmp_path, is always short enough for a socket."""
    with tempfile.TemporaryDirectory(prefix="simd-test-") as path:
        yield Path(path)


@pytest.fixture
def launch(folder):
    """launch(*options, **environment) starts a daemon. The test fails unless it later exits cleanly."""
    with ExitStack() as daemons:

        def start(*options, **environment):
            daemon = Daemon(Path(tempfile.mkdtemp(dir=folder)), *options, **environment)
            daemons.callback(daemon.stop)
            return daemon

        yield start


@pytest.fixture
def sim(launch):
    """A daemon with default options."""
    return launch()
