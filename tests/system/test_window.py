"""simview's window, on a virtual X server, with real mouse and key events."""

import json
import os
import subprocess

import numpy as np
import pytest
from harness import BIN, PATIENCE_S, wait_until
from PIL import ImageGrab

WIDTH, HEIGHT = 240, 300
DISTANCE, FOV = 4, 40
METRES_PER_PIXEL = 2 * DISTANCE * np.tan(np.radians(FOV / 2)) / HEIGHT
CAMERA = ["--eye", f"0,0,{DISTANCE}", "--target", "0,0,0", "--fov", str(FOV)]
CLOTH = 'voile "é": {x}'
SHEET = {"grid": {"nodes": [5, 5], "origin": [-0.4, 0.4, 0], "u": [0.8, 0, 0], "v": [0, -0.8, 0]}}
FLOATING = {"gravity": [0, 0, 0], "cloths": {CLOTH: SHEET}}
MIDDLE_VERTEX = 12


@pytest.fixture(scope="module")
def display():
    reading, writing = os.pipe()
    command = f"Xvfb -displayfd {writing} -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        try:
            with open(reading) as numbers:
                yield f":{int(numbers.readline())}"
        finally:
            server.terminate()


class Window:
    def __init__(self, sim, display, options):
        # What LeakSanitizer finds in these two libraries is there for the life of the process.
        (sim.folder / "leaks").write_text("leak:libfontconfig\nleak:libdbus\n")
        self.display = display
        self.environment = sim.environment | {
            "DISPLAY": display,
            "SDL_VIDEODRIVER": "x11",
            "MESA_GLES_VERSION_OVERRIDE": "3.0",
            "LSAN_OPTIONS": f"suppressions={sim.folder / 'leaks'}",
        }
        command = [BIN / "simview", "world", "--size", f"{WIDTH}x{HEIGHT}", "--json", *CAMERA, *options]
        self.process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE)

    def do(self, command):
        done = subprocess.run(
            ["xdotool", *command.split()], env=self.environment, capture_output=True, timeout=PATIENCE_S
        )
        return done.stdout.decode()

    def wait_for(self, state):
        wait_until(lambda: f"({state})" in self.do("search --class simview getwindowname"))

    def point_at(self, right, down, then=""):
        self.do(f"mousemove {WIDTH // 2 + right} {HEIGHT // 2 + down} {then}")

    def drag(self, button, start, end):
        self.point_at(*start, f"mousedown {button}")
        self.point_at(*end, f"mouseup {button}")

    def pixels(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display), int)

    def middle(self):
        return self.pixels()[HEIGHT // 2 + 5, WIDTH // 2 + 5]

    def shows_crimson(self):
        red, green, blue = self.middle()
        return red > 2 * max(green, blue)

    def quit(self):
        """Returns the view that it ended with."""
        self.do("key q")
        output, _ = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0
        return {key: np.array(value) for key, value in json.loads(output).items()}


@pytest.fixture
def view(sim, display):
    windows = []

    def open_window(*options):
        windows.append(window := Window(sim, display, options))
        window.wait_for(sim.world("world").info()["state"])
        window.do("search --class simview windowfocus --sync")
        return window

    yield open_window
    for window in windows:
        window.process.kill()
        window.process.communicate()
        window.do("mouseup 1")


def pins(world):
    return world.scene().get("pins", {})


def test_the_mouse_orbits_zooms_and_pans_and_f_goes_back(sim, view):
    world = sim.create(**FLOATING)
    window = view()
    wait_until(window.shows_crimson)
    window.drag(2, (0, 0), (0, 100))
    wait_until(lambda: not window.shows_crimson())
    window.do("key f")
    wait_until(window.shows_crimson)
    window.drag(1, (100, 100), (-50, 100))
    window.do("click --repeat 2 --delay 1 4")
    end = window.quit()
    assert end["eye"] == pytest.approx([DISTANCE * 0.88**2, 0, 0], abs=1e-3)
    assert not end["target"].any() and not pins(world)


def test_keys_pause_and_step_and_the_caption_follows(sim, view):
    world = sim.create(**FLOATING, paused=False)
    window = view()
    window.do("key space")
    window.wait_for("paused")
    wait_until(lambda: (window.pixels()[:24].min(axis=2) > 150).sum() > 100)
    step, caption = world.info()["step"], window.pixels()[:24]
    window.do("key period period")
    wait_until(lambda: world.info()["step"] == step + 2 and (window.pixels()[:24] != caption).any())
    window.do("key space")
    window.wait_for("running")
    assert window.quit()["step"] >= step + 2


def test_a_slow_world_is_shown_between_its_steps(sim, view):
    """The sheet hops from side to side, and no step has it in the middle."""
    sheet = SHEET | {"position": [-0.9, 0, 0], "substeps": 1, "self_collision": False}
    hops = [{"step": n, "patch": {"pins": {"all": {"position": [n % 2 * 1.8, 0, 0]}}}} for n in range(200)]
    held = {"all": {"cloth": "sheet", "nodes": list(range(25))}}
    sim.create(cloths={"sheet": sheet}, pins=held, timeline=hops, rate=2, paused=False)
    wait_until(view().shows_crimson)


def test_dragging_carries_the_cloth_for_as_long_as_it_lasts(sim, view):
    world = sim.create(**FLOATING)
    window = view()
    window.point_at(2, 2, "mousedown 1")
    [(first, pin)] = wait_until(lambda: pins(world)).items()
    assert pin["cloth"] == CLOTH
    window.point_at(62, 32)
    goal = np.array([60, -30, 0]) * METRES_PER_PIXEL
    wait_until(lambda: world.step(5) and abs(world[f"{CLOTH}.positions"][MIDDLE_VERTEX] - goal).max() < 2e-3)

    world.step(600)
    wait_until(lambda: pins(world) and first not in pins(world))
    assert world.step()[f"{CLOTH}.positions"][MIDDLE_VERTEX] == pytest.approx(goal, abs=2e-3)
    window.do("mouseup 1")
    wait_until(lambda: not pins(world))
    assert window.quit()["eye"] == pytest.approx([0, 0, DISTANCE])


@pytest.mark.parametrize("ending, steps", [("terminate", 0), ("kill", 4 * 60 + 1)])
def test_the_pin_does_not_outlive_the_viewer(sim, view, ending, steps):
    world = sim.create(**FLOATING)
    window = view()
    window.point_at(0, 0, "mousedown 1")
    wait_until(lambda: pins(world) and world.info()["timed_patches"])
    getattr(window.process, ending)()
    window.process.wait(PATIENCE_S)
    assert not pins(world.step(steps) if steps else world)


def test_the_strain_view_asks_for_its_field_and_gives_it_back(sim, view):
    own = [f"{CLOTH}.velocities"]
    world = sim.create(**FLOATING, publish=own, paused=False)
    window = view()
    wait_until(window.shows_crimson)
    window.do("key s")
    wait_until(lambda: window.middle()[2] > 2 * window.middle()[0])
    assert world.scene()["publish"] == [*own, f"{CLOTH}.strain"]
    window.quit()
    assert world.scene()["publish"] == own


def test_it_outlives_a_restart_of_the_daemon(sim, view):
    sim.create()
    window = view()
    sim.kill()
    window.wait_for("waiting for the daemon")
    sim.start()
    sim.call("world.create", scene={"name": "world", "paused": True} | FLOATING, replace=True)
    wait_until(window.shows_crimson)
    window.wait_for("paused")
    window.do("key period")
    wait_until(lambda: sim.world("world").info()["step"] == 1)
    window.quit()


def test_without_a_display_it_points_to_png(sim):
    sim.create()
    hidden = "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER"
    environment = {name: value for name, value in sim.environment.items() if name not in hidden}
    complaint = sim.run("simview", "world", status=1, env=environment).stderr
    assert "no display" in complaint and "--png" in complaint
