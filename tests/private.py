"""What a private daemon leaves on the machine, for tests that kill its owner."""

from pathlib import Path

from harness import Connection, wait_until
from segment import segment_path


def traces_of_private_daemon(temporary):
    """Waits for a daemon with a world under this TMPDIR. Returns a function that lists what is left of it."""

    def list_worlds():
        for path in temporary.glob("simd-private-*/control.sock"):
            try:
                with Connection(path) as connection:
                    return connection.call("world.list")
            except ConnectionRefusedError:
                return None

    segments = [segment_path(info["shm"]) for info in wait_until(list_worlds)]

    def has_our_environment(process):
        try:
            return f"TMPDIR={temporary}\0".encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    def traces():
        processes = [process for process in Path("/proc").glob("[0-9]*") if has_our_environment(process)]
        return [*temporary.glob("simd-private-*"), *filter(Path.exists, segments), *processes]

    assert len(traces()) >= 4  # a folder, a segment, the supervisor and the daemon
    return traces
