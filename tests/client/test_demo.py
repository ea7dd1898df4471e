"""examples/demo.sh, when it cannot run."""

import os
import subprocess

from harness import BIN, PATIENCE_S, ROOT


def test_a_daemon_that_fails_leaves_no_private_folder(folder):
    (folder / "simd").write_text("#!/bin/sh\necho no room >&2\nexit 1\n")
    (folder / "simd").chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}:{BIN}:{os.environ['PATH']}", "TMPDIR": str(folder)}
    command = [ROOT / "examples/demo.sh", folder / "pictures"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert (done.returncode, done.stderr) == (1, "no room\n")
    assert os.listdir(folder) == ["simd"]
