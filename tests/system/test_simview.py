"""What simview's pictures show, on a driver held to OpenGL ES 3.0."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import wait_until
from PIL import Image

SIDE = 96
FROM_THE_FRONT = ["--eye", "0.5,0.5,4", "--target", "0.5,0.5,0.5", "--fov", 24]
FROM_ABOVE = ["--eye", "0.5,9,0.5", "--target", "0.5,0,0.5", "--fov", 20]
STILL = {"gravity": [0, 0, 0]}


@pytest.fixture
def sim(launch):
    """LeakSanitizer can crash on the thread-local storage of a driver that is loaded at run time."""
    daemon = launch()
    sanitizer = daemon.environment.get("ASAN_OPTIONS", "") + ":intercept_tls_get_addr=0"
    daemon.environment |= {"MESA_GLES_VERSION_OVERRIDE": "3.0", "ASAN_OPTIONS": sanitizer}
    return daemon


def draw(sim, *options):
    file = sim.folder / "picture.png"
    sim.run("simview", "world", "--png", file, "--size", f"{SIDE}x{SIDE}", *options)
    return np.asarray(Image.open(file), float)


def picture(sim, options, **scene):
    """Of a world after its first step."""
    world = sim.create(**STILL, **scene).step()
    pixels = draw(sim, *options)
    world.call("destroy")
    return pixels


def middle(pixels):
    return pixels[SIDE // 2 - 3 : SIDE // 2 + 3, SIDE // 2 - 3 : SIDE // 2 + 3].mean(axis=(0, 1))


def redness(colour):
    return colour[..., 0] - colour[..., 2]


def sheet(origin, u=(1, 0, 0), v=(0, -1, 0)):
    return {"sheet": {"grid": {"nodes": [4, 4], "origin": origin, "u": u, "v": v}}}


def puff(density=60):
    return {
        "smoke": {"cells": [16, 16, 16], "cell_size": 1 / 16},
        "emitters": {"puff": {"sphere": {"radius": 0.25}, "position": [0.5] * 3, "density": density}},
    }


def test_cloth_is_framed_wherever_it_is_and_has_two_tints(sim):
    sim.create(**STILL, cloths=sheet([500, 2, 0], u=(0.1, 0, 0), v=(0, -0.1, 0)))
    front, back = draw(sim, "--azimuth", 0), draw(sim, "--azimuth", 180)
    rows, columns = np.nonzero(redness(front) > 40)
    assert min(rows.min(), columns.min()) > 0 and max(rows.max(), columns.max()) < SIDE - 1
    assert len(rows) > SIDE**2 / 2
    assert abs(middle(front) - middle(back)).max() > 40


def test_cloth_that_has_fallen_away_is_left_out_of_the_frame(sim):
    held = {"cloths": sheet([0, 1, 0]), "pins": {"rail": {"cloth": "sheet", "nodes": [0, 1, 2, 3]}}}
    fallen = {"strip": sheet([0, -90, 0])["sheet"], "trimming": sheet([0, -30, 0])["sheet"]}
    alone = picture(sim, [], **held)
    assert np.array_equal(picture(sim, [], **held | {"cloths": held["cloths"] | fallen}), alone)
    low = {"colliders": {"tray": {"pivot": True, "position": [0, -91, 0]}}}
    assert not np.array_equal(picture(sim, [], **held | low | {"cloths": held["cloths"] | fallen}), alone)
    beside = {"other": sheet([30, 1, 0])["sheet"]}
    assert not np.array_equal(picture(sim, [], **held | {"cloths": held["cloths"] | beside}), alone)


def test_cloth_hides_the_smoke_behind_it_and_smoke_veils_the_cloth(sim):
    before = middle(picture(sim, FROM_THE_FRONT, cloths=sheet([0, 1, 1.1]), **puff()))
    bare = middle(picture(sim, FROM_THE_FRONT, cloths=sheet([0, 1, 1.1])))
    behind = middle(picture(sim, FROM_THE_FRONT, cloths=sheet([0, 1, -0.1]), **puff()))
    assert before == pytest.approx(bare, abs=4)
    assert redness(bare) > 80 and redness(behind) < 25


def test_smoke_that_touches_the_back_of_cloth_does_not_show_through(sim):
    def paleness(density):
        """Smoke may shade the cloth, which keeps its hue, but must not veil it."""
        fog = {"fog": {"box": {"size": [9, 9, 1]}, "density": density}}  # up to z = 0.5
        scene = puff() | {"emitters": fog, "cloths": sheet([0, 1, 0.47])}
        red, green, _ = middle(picture(sim, [*FROM_THE_FRONT, "--opacity", 30], **scene))
        return green / red

    assert paleness(60) == pytest.approx(paleness(0), abs=0.03)


def test_smoke_and_bodies_shade_each_other(sim):
    floor = {"floor": {"plane": {"normal": [0, 1, 0]}, "position": [0, -0.2, 0]}}
    clear, smoky = (picture(sim, FROM_ABOVE, colliders=floor, **puff(density)) for density in (0, 60))
    assert ((clear - smoky).mean(axis=2) > 10).sum() > 50
    roof = {"roof": {"box": {"size": [2, 0.02, 2]}, "position": [0.2, 1.2, 0.6]}}
    sunny, shaded = (picture(sim, FROM_THE_FRONT, colliders=bodies, **puff()) for bodies in ({}, roof))
    assert middle(shaded).mean() < 0.75 * middle(sunny).mean()


def test_exposure_suits_any_density_unless_it_is_fixed(sim):
    thin, thick = (picture(sim, [], **puff(density)) for density in (0.6, 6000))
    assert abs(thin - thick).max() <= 4 and middle(thin).mean() > 120
    assert middle(picture(sim, ["--opacity", 1], **puff(0.6))).mean() < 90


def test_the_printed_camera_gives_the_same_picture(sim):
    sim.create(**puff()).step()
    used = json.loads(
        sim.run(
            "simview", "world", "--png", sim.folder / "a.png", "--size", f"{SIDE}x{SIDE}", "--json"
        ).stdout
    )
    again = draw(
        sim, *(f"--{key}={','.join(map(str, np.ravel(used[key])))}" for key in ("eye", "target", "opacity"))
    )
    assert used["step"] == 1 and abs(again - np.asarray(Image.open(sim.folder / "a.png"))).max() <= 2


TETRAHEDRON = {
    "positions": [[-1, -1, -1], [1, 1, -1], [1, -1, 1], [-1, 1, 1]],
    "triangles": [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]],
}
SHAPES = {
    "sphere": {"radius": 0.6},
    "box": {"size": [1, 1, 1]},
    "capsule": {"radius": 0.5, "length": 1},
    "mesh": TETRAHEDRON,
}


@pytest.mark.parametrize("kind", SHAPES)
def test_a_solid_hides_what_is_in_it_and_a_cavity_shows_it(sim, kind):
    cloths = sheet([0.35, 0.65, 0.5], u=(0.3, 0, 0), v=(0, -0.3, 0))
    body = {kind: SHAPES[kind], "position": [0.5] * 3, "rotation": [0, 20, 0]}
    colours = []
    for inside in False, True:
        world = sim.create(cloths=cloths, colliders={"body": body | {"inside": inside}})
        colours.append(middle(draw(sim, *FROM_THE_FRONT)))
        world.call("destroy")
    assert redness(colours[0]) < 10 and redness(colours[1]) > 80


def test_an_empty_world_has_a_picture_and_failures_have_statuses(sim):
    sim.create()
    assert draw(sim).shape == (SIDE, SIDE, 3)
    file = sim.folder / "other.png"
    assert "absent" in sim.run("simview", "absent", "--png", file, status=1).stderr
    for misuse in (
        ["--size", "0x9"],
        ["--size", "640"],
        ["--eye", "1,2"],
        ["--up", "w"],
        ["--every", "2"],
        ["second"],
    ):
        sim.run("simview", "world", "--png", file, *misuse, status=2)
    assert ".jpg" in sim.run("simview", "world", "--png", file.with_suffix(".jpg"), status=2).stderr
    assert not file.exists()


SLIDING = {
    "colliders": {"ball": {"sphere": {"radius": 0.2}, "position": [0, 0.5, 0.5]}},
    "timeline": [{"over": 0.1, "patch": {"colliders": {"ball": {"position": [1, 0.5, 0.5]}}}}],
}
TINY = ["--size", "65x49", *FROM_THE_FRONT]


def ball_column(picture):
    brightness = np.asarray(picture.convert("L"), float)[20:26].mean(axis=0)
    return np.nonzero(brightness > (brightness.max() + np.median(brightness)) / 2)[0].mean()


def test_a_sequence_steps_a_paused_world(sim):
    world = sim.create(**SLIDING)
    sim.run("simview", "world", "--png", sim.folder / "100%d.png", "--frames", 3, "--every", 3, *TINY)
    columns = [ball_column(Image.open(sim.folder / f"100%d.{number:06}.png")) for number in (1, 2, 3)]
    assert np.diff(columns) == pytest.approx([16, 16], abs=3) and world.info()["step"] == 6


def test_a_sequence_misses_no_frame_of_a_world_that_outruns_it(sim):
    world = sim.create(**SLIDING, speed="max")
    options = ["--png", sim.folder / "f.png", "--frames", 3, "--every", 3, "--follow", *TINY]
    with ThreadPoolExecutor() as pool:
        viewer = pool.submit(sim.run, "simview", "world", *options)
        wait_until((sim.folder / "f.000001.png").exists)
        world.call("resume")
        viewer.result()
    columns = [ball_column(Image.open(path)) for path in sorted(sim.folder.glob("f.*.png"))]
    assert np.diff(columns) == pytest.approx([16, 16], abs=3) and world.info()["state"] == "running"


@pytest.mark.parametrize("name", ["-a: b.mp4", "a.gif"])
def test_ffmpeg_makes_a_video_that_plays_in_real_time(sim, name):
    sim.create(**SLIDING)
    sim.run("simview", "world", f"--video={name}", "--frames", 3, "--every", 3, *TINY, cwd=sim.folder)
    probe = "ffprobe -v error -count_frames -of csv=p=0 -show_entries stream=r_frame_rate,nb_read_frames"
    assert subprocess.check_output([*probe.split(), sim.folder / name], text=True).strip() == "20/1,3"


def test_a_video_that_cannot_be_made_says_why(sim):
    sim.create()
    film = ["simview", "world", "--frames", 2, *TINY, "--video"]
    assert "could not write" in sim.run(*film, sim.folder / "absent/a.mp4", status=1).stderr
    without = sim.environment | {"PATH": str(sim.folder)}
    assert "cannot run ffmpeg" in sim.run(*film, sim.folder / "a.mp4", status=1, env=without).stderr


def test_strain_is_drawn_on_its_scale_if_it_is_published(sim):
    cloths = sheet([0, 1, 0.5])
    stretched = [[1.1 * i / 3, 1 - j / 3, 0.5] for j in range(4) for i in range(4)]
    pins = {"all": {"cloth": "sheet", "nodes": list(range(16)), "positions": stretched}}
    world = sim.create(**STILL, cloths=cloths, pins=pins)
    refusal = sim.run("simview", "world", "--strain", "--png", sim.folder / "a.png", status=1)
    assert "sheet.strain" in refusal.stderr
    world.update(publish=["sheet.strain"]).step()
    red, green, blue = middle(draw(sim, "--strain", *FROM_THE_FRONT))
    assert red > 220 and 170 < green < 205 and blue < 60  # the amber of 10%


@pytest.mark.parametrize("color, sign", [([1, 0.1, 0.1], 1), ([0.1, 0.1, 1], -1)])
def test_smoke_is_drawn_in_its_colour(sim, color, sign):
    scene = puff() | {"publish": ["smoke.color"]}
    scene["emitters"]["puff"]["color"] = color
    assert sign * redness(middle(picture(sim, [], **scene))) > 40


def test_flame_glows_without_any_smoke(sim):
    scene = puff(density=0) | {"publish": ["smoke.flame"]}
    scene["smoke"]["fire"] = {"soot": 0}
    scene["emitters"]["puff"] |= {"fuel": 1, "temperature": 400}
    assert redness(middle(picture(sim, [], **scene))) > 60


def test_a_flame_lights_the_cloth_beside_it(sim):
    def wall(fuel):
        scene = puff(density=0) | {"publish": ["smoke.flame"], "cloths": sheet([0, 1, 0])}
        scene["smoke"]["fire"] = {"soot": 0}
        scene["emitters"]["puff"] |= {"fuel": fuel, "temperature": 400}
        return picture(sim, ["--eye", "2,0.5,0.3", "--target", "0.5,0.5,0", "--fov", 3], **scene)

    assert middle(wall(1))[0] > middle(wall(0))[0] + 30


@pytest.mark.parametrize("detail", [1, 2])
def test_smoke_fades_towards_an_open_face_and_not_towards_a_wall(sim, detail):
    def rim(boundary):
        smoke = {"cells": [16] * 3, "cell_size": 1 / 16, "boundary": {"x_max": boundary}, "detail": detail}
        haze = {"haze": {"box": {"size": [9] * 3}, "density": 60}}
        view = ["--eye", "0.99,0.5,90", "--target", "0.99,0.5,0.5", "--fov", 1, "--opacity", 2]
        return picture(sim, view, smoke=smoke, emitters=haze)[44:52, 46].mean()

    assert rim("outflow") < rim("free_slip") - 50


def test_a_scope_rides_its_collider_and_sees_by_its_own_light(sim):
    colliders = {
        "scope": {"sphere": {"radius": 0.01}, "position": [0, 0, 0], "rotation": [0, -90, 0]},
        "room": {"sphere": {"radius": 1}, "inside": True},
        "organ": {"sphere": {"radius": 0.1}, "position": [0.5, 0, 0]},
    }
    world = sim.create(colliders=colliders).step()
    near = middle(draw(sim, "--scope", "scope"))
    world.update(colliders={"scope": {"position": [-0.8, 0, 0]}}).step()
    pixels = draw(sim, "--scope", "scope")
    assert abs(redness(near)) < 20 and middle(pixels)[1] < near[1] - 20 and pixels[0, 0].max() < 3
    assert "scop" in sim.run("simview", "world", "--png", "-", "--scope", "scop", status=1).stderr
