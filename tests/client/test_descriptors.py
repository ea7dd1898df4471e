"""Files to write whose names stand for open descriptors."""

import subprocess

import pytest
from harness import BIN, PATIENCE_S

DUMP = "simctl dump world c.positions -o"


@pytest.fixture
def shell(sim, folder):
    """Runs a script in the folder, and returns what its file `out` then holds."""
    sim.create(cloths={"c": {"grid": {"nodes": [3, 3]}}})
    environment = sim.environment | {"PATH": f"{BIN}:{sim.environment['PATH']}"}

    def run(script, status=0):
        done = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, timeout=PATIENCE_S)
        assert done.returncode == status
        return (folder / "out").read_bytes()

    return run


@pytest.mark.parametrize(
    "target",
    ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/5 5>>", "/proc/self/fd/1 >>", "links/first >>", "- >>"],
)
def test_a_dump_appends_through_a_descriptor(shell, target):
    array = shell(f"mkdir links; ln -s second links/first; ln -s /dev/stdout links/second; {DUMP} out")
    assert shell(f"echo earlier > out; {DUMP} {target} out") == b"earlier\n" + array


def test_a_dump_moves_the_descriptor_on(shell):
    array = shell(f"{DUMP} out")
    assert shell(f"(echo a >&5; {DUMP} /dev/fd/5; echo b >&5) 5> out") == b"a\n" + array + b"b\n"


def test_a_file_that_is_open_for_reading_is_left_alone(shell):
    assert shell(f"echo earlier > out; {DUMP} /dev/stdin < out", status=1) == b"earlier\n"


def test_a_file_named_by_a_number_is_a_file(shell):
    assert shell(f"{DUMP} 1 > out") == b""
    assert shell("mv 1 out") == shell(f"{DUMP} out")


def test_json_stays_out_of_the_data(shell):
    assert shell(f"{DUMP} /dev/stdout --json > out", status=2) == b""
    assert shell("simctl save world /dev/stdout --json > out") == shell("simctl save world out")


def test_a_sequence_of_pictures_goes_to_standard_output_unnumbered(shell):
    pictures = shell("ln -s /dev/stdout link; simview world --size 8x8 --frames 2 --png link > out")
    assert pictures.count(b"\x89PNG") == 2
