"""The fuzzers' short form, which the sanitizer run repeats. `make fuzz` is the long one."""

import subprocess

import pytest
from harness import BUILD, PATIENCE_S
from seeds import write_seeds


@pytest.mark.parametrize(
    "name, rounds", [("message", 5000), ("scene", 300), ("mesh", 8000), ("snapshot", 150)]
)
def test_damaged_input_breaks_nothing(folder, name, rounds):
    write_seeds(folder)
    files = sorted((folder / name).iterdir())
    command = [BUILD / f"tests/fuzz_{name}", str(rounds), *files]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=PATIENCE_S)
    assert done.returncode == 0 and int(done.stdout) == rounds * len(files) > 0, done.stderr
