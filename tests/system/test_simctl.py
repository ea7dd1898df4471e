"""simctl against real daemons."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BIN, wait_until

SCENE = """\
name: room
rate: 50
colliders:
  ball: {sphere: {radius: 1e-1}, position: [1, 2, 3]}
"""


def alone(folder, *arguments):
    """Runs simctl where no daemon listens."""
    environment = os.environ | {"SIMD_SOCKET": str(folder / "none")}
    return subprocess.run([BIN / "simctl", *arguments], env=environment, capture_output=True, text=True)


def ask(sim, *arguments, **options):
    return json.loads(sim.run("simctl", "--json", *arguments, **options).stdout)


@pytest.fixture
def room(sim):
    assert sim.run("simctl", "load", "-", "--paused", input=SCENE).stdout == "room\n"
    return sim.world("room")


def test_a_world_from_load_to_rm(sim, room):
    assert ask(sim, "step", "room", 25) == {"step": 25, "time": 0.5}
    assert ask(sim, "step", "room")["step"] == 26
    assert sim.run("simctl", "ls").stdout.splitlines()[1].split()[:4] == ["room", "paused", "cpu", "26"]
    assert "\nstep: 26\n" in sim.run("simctl", "info", "room").stdout
    for command, state in [("resume", "running"), ("pause", "paused")]:
        sim.run("simctl", command, "room")
        assert ask(sim, "info", "room")["state"] == state
    sim.run("simctl", "reset", "room")
    assert room.info()["step"] == 0
    sim.run("simctl", "rm", "room")
    assert ask(sim, "ls") == []


def test_set_takes_a_time_a_ramp_and_a_file(sim, room):
    sim.run("simctl", "set", "room", "colliders: {ball: {position: [3, 2, 3]}}", "--at", 0.2, "--over=0.4")
    assert [room.step(10)["ball.pose"][0] for _ in range(3)] == pytest.approx([1, 2, 3])
    (sim.folder / "patch.yaml").write_text("colliders: {ball: {position: [9, 2, 3]}}")
    sim.run("simctl", "set", "--teleport", "room", f"@{sim.folder}/patch.yaml")
    assert room.step()["ball.pose"][0] == 9


def test_a_refusal_names_the_file_the_line_and_the_key(sim, room):
    file = sim.folder / "bad.yaml"
    file.write_text(SCENE + "timeline:\n  - at: 1\n    patch:\n      air: {wnd: [1, 0, 0]}\n")
    done = sim.run("simctl", "load", file, "--name", "other", status=1)
    assert done.stderr.startswith(f"simctl: {file}:8: timeline.0.patch.air.wnd: ")
    error = json.loads(sim.run("simctl", "set", "room", "\nair: {density: -1}", "--json", status=1).stderr)[
        "error"
    ]
    assert (error["code"], error["path"]) == ("invalid", "air.density")
    assert error["message"].startswith("patch:2: ")


def test_replace_keeps_the_old_world_unless_the_new_one_is_good(sim, room):
    room.step(5)
    assert "--replace, or another --name" in sim.run("simctl", "load", "-", input=SCENE, status=1).stderr
    sim.run("simctl", "load", "-", "--replace", input=SCENE + "gravity: up", status=1)
    assert room.info()["step"] == 5
    assert ask(sim, "load", "-", "--replace", "--paused", input=SCENE)["step"] == 0


def test_a_printed_scene_loads_again(sim):
    (sim.folder / "m.obj").write_text("v 0 0 0\nv .1 0 0\nv 0 1 0\nvt .3 1\nf 1/1 2/1 3/1\n")
    sim.run("simctl", "load", "-", "--name=a", input="colliders: {m: {mesh: {file: m.obj}}}", cwd=sim.folder)
    printed = sim.run("simctl", "call", "world.scene", "world: a").stdout
    assert json.loads(printed)["colliders"]["m"]["mesh"]["triangles"] == [[0, 1, 2]]
    sim.run("simctl", "load", "-", "--name=b", input=printed)
    assert np.array_equal(sim.world("a")["m.mesh.positions"], sim.world("b")["m.mesh.positions"])


@pytest.mark.parametrize("name", ["007", "null", "-x", "a: {b}", "%s'\"", "布 😀"])
def test_any_name_stays_text(sim, name):
    assert ask(sim, "load", "-", f"--name={name}", input=SCENE)["name"] == name
    assert ask(sim, "info", "--", name)["name"] == name


def test_users_text_cannot_command_the_terminal(sim):
    done = sim.run("simctl", "load", "\x1b]0;x\a\x9b\u202e", status=1)
    assert r"\x1b]0;x\x07\u009b\u202e" in done.stderr and done.stderr.rstrip("\n").isprintable()


def test_dump_writes_a_whole_file_or_none(sim, room):
    out = sim.folder / "out"
    out.mkdir()
    (out / "link.npy").symlink_to("pose.npy")
    assert ask(sim, "dump", "room", "ball.pose", "-o", out / "pose.npy")["shape"] == [7]
    done = sim.run("simctl", "dump", "room", "ball.place", "-o", out / "pose.npy", status=1)
    assert "ball.pose" in done.stderr and "ball.sphere" in done.stderr
    assert np.load(out / "pose.npy").tolist() == [1, 2, 3, 0, 0, 0, 1]
    sim.run("simctl", "dump", "room", "ball.sphere", "-o", out / "link.npy")
    assert np.load(out / "pose.npy") == np.float32(0.1)
    assert sorted(os.listdir(out)) == ["link.npy", "pose.npy"]
    assert "No space" in sim.run("simctl", "dump", "room", "ball.pose", "-o", "/dev/full", status=1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "",
        "fly",
        "info",
        "ls x",
        "ls --paused",
        "ls --what",
        "step w 1.5",
        "set w a:1 --at 0,5",
        "dump w f",
        "dump w f -o",
    ],
)
def test_misuse_is_status_2(folder, line):
    done = alone(folder, *line.split())
    assert (done.returncode, done.stdout) == (2, "") and "simctl help" in done.stderr


def test_no_daemon_is_status_1(folder):
    done = alone(folder, "ls")
    assert done.returncode == 1 and f"no daemon is listening at {folder}/none" in done.stderr


def state_of(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2][0]


def status_when_held_until_the_daemon_starts(sim):
    """None if simctl gave up before it could be held, as when this test is kept off the processor."""
    with subprocess.Popen([BIN / "simctl", "ls"], env=sim.environment) as simctl:
        wait_until(lambda: state_of(simctl) in "SZ")
        os.kill(simctl.pid, signal.SIGSTOP)
        try:
            wait_until(lambda: state_of(simctl) in "TZ")
            if state_of(simctl) == "Z":
                return None
            sim.start()
        finally:
            os.kill(simctl.pid, signal.SIGCONT)
    return simctl.returncode


def test_simctl_waits_for_a_daemon_that_is_starting(sim):
    sim.stop()
    statuses = (status_when_held_until_the_daemon_starts(sim) for _ in range(10))
    assert next((status for status in statuses if status is not None), None) == 0


def test_every_command_has_help_with_an_example(folder):
    commands = re.findall(r"^  ([a-z]+) ", alone(folder, "--help").stdout, re.MULTILINE)
    assert {"load", "ls", "info", "set", "step", "pause", "resume", "reset", "rm", "call", "dump"} <= set(
        commands
    )
    for command in commands:
        assert f"Example:\n  simctl {command}" in alone(folder, "help", command).stdout
