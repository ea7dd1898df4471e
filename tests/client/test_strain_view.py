"""The strain view, while its world's cloths change."""

from harness import wait_until
from system import test_window

display, view = test_window.display, test_window.view


def test_a_patch_that_replaces_publish_removes_a_cloth_that_is_shown(sim, view):
    world = sim.create(gravity=[0, 0, 0], cloths=dict.fromkeys("ab", test_window.SHEET), paused=False)
    window = view("--strain")
    wait_until(lambda: "a.strain" in world.frame())
    world.update(cloths={"a": None}, publish=None)
    wait_until(lambda: world.scene().get("publish") == ["b.strain"])
    window.quit()
    assert "publish" not in world.scene()
