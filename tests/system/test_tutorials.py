"""Follows each docs/tutorial-*.md as a new user would, in an empty folder with a copy of examples/.

The `sh` blocks run in order as one script. A block with title="NAME" is saved as that file. The lines of a
`text` block must come, in order, in the output of the `sh` block before it, where `...` matches anything.
Before a block, `<!-- not run -->` leaves it out, and `<!-- needs PROGRAM -->` skips the rest without it.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BIN, BUILD, PATIENCE_S, ROOT

BLOCK = re.compile(r'^(?:<!-- (not run|needs \S+) -->\n+)?```(\w*)(?: title="(.+)")?\n((?s:.*?))^```$', re.M)
BOUNDARY = "--- the next block ---"


def read_tutorial(text):
    """Returns the script, the lines that each `sh` block should print, and the program that is missing."""
    script, expected, was_run = [], [], False
    for note, language, title, body in BLOCK.findall(text):
        if note.startswith("needs ") and not shutil.which(note.split()[1]):
            return script, expected, note.split()[1]
        if language == "text" and was_run:
            expected[-1] += body.splitlines()
        was_run = language == "sh" and not title and note != "not run"
        if title:
            script.append(f"printf %s {shlex.quote(body)} > {shlex.quote(title)}")
        elif was_run:
            script.append(f"echo {BOUNDARY}\n{body}")
            expected.append([])
    return script, expected, None


def user_environment(sim, folder):
    """The build as if it were installed. `python3` is the interpreter that has the tests' packages."""
    (folder / "simd").mkdir(parents=True)
    shutil.copy(ROOT / "client/lib/client.h", folder / "simd")
    (folder / "simd-client.pc").write_text(
        f"Name: simd-client\nDescription: the build\nVersion: 0\nCflags: -I{folder}\n"
        f"Libs: -L{BUILD}/lib -lsimd-client\n"
    )
    return sim.environment | {
        "PATH": os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(ROOT / "client/python"),
        "PKG_CONFIG_PATH": str(folder),
        "LD_LIBRARY_PATH": str(BUILD / "lib"),
    }


def follow(text, sim):
    script, expected, missing = read_tutorial(text)
    work = sim.folder / "work"
    shutil.copytree(ROOT / "examples", work / "examples")
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "\n".join(script)],
        cwd=work,
        env=user_environment(sim, sim.folder / "library"),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0 and expected, done.stdout
    for lines, output in zip(expected, done.stdout.split(f"{BOUNDARY}\n")[1:], strict=True):
        printed = iter(output.splitlines())
        for line in lines:
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, each) for each in printed), f"no {line!r} in:\n{output}"
    if missing:
        pytest.skip(f"the rest needs {missing}")


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorial-*.md")), ids=lambda page: page.stem)
def test_tutorial(sim, page):
    follow(page.read_text(), sim)


@pytest.mark.parametrize("page", ["```sh\nfalse\ntrue\n```", "```sh\necho 1\n```\n\n```text\n2\n```"])
def test_a_wrong_tutorial_fails(sim, page):
    with pytest.raises(AssertionError):
        follow(page, sim)
