"""A MuJoCo arm folds a towel, and carries a ball in a cloth.

pip install mujoco
python mujoco_arm.py    # needs a running daemon; `simview arm` watches

MuJoCo has the joints, and simd all that touches cloth. Sixty times a second the arm's wrist becomes the
target of a driven hand, and the load on that hand goes back to the wrist. The drive bounds that load, so the
loop is stable though each side learns of the other a step late. Both worlds have y up.
"""

import argparse
import time
from typing import Any

import mujoco
import numpy as np
import simd_client
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

RATE, LINK_M = 60, 0.35
SHOULDER = np.array([0, 0.2, -0.45])
FINGER_M, FINGERTIP_M, OPEN_M = 0.04, 0.01, 0.03  # below the wrist; radius; from the middle
SIDE_M, NODES, BALL_KG = 0.3, 25, 0.2
CORNERS = [0, NODES - 1, NODES * (NODES - 1), NODES**2 - 1]
ARM = f"""
<mujoco>
  <option gravity="0 -9.81 0" timestep="{1 / RATE / 8}" integrator="implicitfast"/>
  <default>
    <geom type="capsule" size="0.015" contype="0" conaffinity="0"/>
    <joint axis="1 0 0" armature="0.05"/>
    <position kp="1500" dampratio="1"/>
  </default>
  <worldbody>
    <body pos="{" ".join(map(str, SHOULDER))}" gravcomp="1">
      <joint name="yaw" axis="0 1 0"/>
      <joint name="shoulder"/>
      <geom name="upper_arm" fromto="0 0 0 0 0 {LINK_M}"/>
      <body pos="0 0 {LINK_M}" gravcomp="1">
        <joint name="elbow"/>
        <geom name="forearm" fromto="0 0 0 0 0 {LINK_M}"/>
        <body name="wrist" pos="0 0 {LINK_M}" gravcomp="1">
          <joint name="pitch"/>
          <joint name="roll" axis="0 1 0"/>
          <geom type="sphere"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    {"".join(f'<position joint="{name}"/>' for name in ("yaw", "shoulder", "elbow", "pitch", "roll"))}
  </actuator>
</mujoco>"""


def joint_angles(fingertips: Array) -> Array:
    """Inverse kinematics, with the hand pointing down."""
    x, y, z = fingertips + [0, FINGER_M, 0] - SHOULDER
    yaw, rise, bend = (
        np.arctan2(x, z),
        np.arctan2(y, np.hypot(x, z)),
        np.arccos(np.hypot(np.hypot(x, z), y) / (2 * LINK_M)),
    )
    return np.array([yaw, -rise - bend, 2 * bend, rise - bend, -yaw])


class Robot:
    """The two simulators, stepped together."""

    def __init__(
        self, client: simd_client.Client, scene: dict[str, Any], start: ArrayLike, paced: bool
    ) -> None:
        self.model = mujoco.MjModel.from_xml_string(ARM)
        self.data = mujoco.MjData(self.model)
        self.goal, self.paced = np.array(start, float), paced
        self.data.qpos = self.data.ctrl = joint_angles(self.goal)
        mujoco.mj_forward(self.model, self.data)

        link = {"capsule": {"radius": 0.015, "length": LINK_M}}
        parts = {"upper_arm": link, "forearm": link, "hand": {"pivot": True, "drive": {"max_force": 6}}}
        colliders = {name: parts[name] | pose for name, pose in self.poses().items()}
        colliders["table"] = {"plane": {"normal": [0, 1, 0]}, "friction": 0.6}
        scene = scene | {"rate": RATE, "colliders": scene["colliders"] | colliders}
        self.world = client.create(scene, name="arm", paused=True, replace=True)

    def poses(self) -> dict[str, Any]:
        wrist, rotation = self.data.body("wrist"), np.empty(4)
        poses = {"hand": {"position": wrist.xpos.copy(), "rotation": np.roll(wrist.xquat, -1)}}  # w goes last
        for name in "upper_arm", "forearm":
            geom = self.data.geom(name)
            mujoco.mju_mat2Quat(
                rotation, np.roll(geom.xmat.reshape(3, 3), -1, axis=1).ravel()
            )  # along y, not z
            poses[name] = {"position": geom.xpos.copy(), "rotation": np.roll(rotation, -1)}
        return poses

    def move(self, goal: ArrayLike, seconds: float, patch: dict[str, Any] | None = None) -> None:
        """Eases the fingertips to a place, while a patch ramps."""
        self.world.update(patch or {}, over=seconds)
        start, self.goal, began = self.goal, np.array(goal, float), time.monotonic()
        steps = round(seconds * RATE)
        for step in range(1, steps + 1):
            self.data.ctrl = joint_angles(start + (self.goal - start) * np.sin(np.pi / 2 * step / steps) ** 2)
            mujoco.mj_step(self.model, self.data, nstep=8)
            self.world.step(1, {"colliders": self.poses()})
            frame = self.world.frame(["hand."])
            self.data.body("wrist").xfrc_applied = np.r_[frame["hand.force"], frame["hand.torque"]]
            if self.paced:
                time.sleep(max(began + step / RATE - time.monotonic(), 0))


def towel(**keys: Any) -> dict[str, Any]:
    grid = {
        "nodes": [NODES] * 2,
        "origin": [-SIDE_M / 2, 0.001, -SIDE_M / 2],
        "u": [SIDE_M, 0, 0],
        "v": [0, 0, SIDE_M],
    }
    return {"towel": {"grid": grid, "friction": 1} | keys}


def fingers(gap_m: float) -> dict[str, Any]:
    return {name: {"position": [0, -FINGER_M, side * gap_m]} for name, side in (("front", 1), ("back", -1))}


def fold(client: simd_client.Client, paced: bool = False) -> float:
    """Pinches the towel near a corner, and folds it along its diagonal.

    Returns the mean metres between vertices that should lie on each other, which is 0.15 when it is flat.
    """
    finger = {"sphere": {"radius": FINGERTIP_M}, "parent": "hand", "friction": 2, "drive": {"max_force": 3}}
    colliders = {name: finger | place for name, place in fingers(OPEN_M).items()}
    robot = Robot(client, {"cloths": towel(rotation=[0, 45, 0]), "colliders": colliders}, [0, 0.1, 0], paced)
    corner = robot.world.frame()["towel.positions"][0, 0]
    pinch = corner + 0.045
    robot.move([pinch, 0.04, 0], 0.7)
    robot.move([pinch, FINGERTIP_M - 0.002, 0], 0.5)
    robot.move(robot.goal, 0.5, {"colliders": fingers(0)})
    robot.move([0.6 * pinch, 0.13, 0], 0.8)
    robot.move([-0.3 * pinch, 0.13, 0], 0.8)
    robot.move([-pinch - 0.04, 0.05, 0], 0.8)
    robot.move(robot.goal, 0.4, {"colliders": fingers(OPEN_M)})
    robot.move([-pinch - 0.04, 0.15, 0], 1)
    grid = robot.world.frame()["towel.positions"].reshape(NODES, NODES, 3)
    return float(np.linalg.norm(grid - grid[::-1, ::-1].swapaxes(0, 1), axis=-1).mean())


def carry(client: simd_client.Client, paced: bool = False) -> tuple[float, float]:
    """Gathers a cloth's corners over a ball, and moves the bundle.

    Returns the metres by which the ball misses its goal, and the newtons that the arm felt on the way.
    """
    ball = {"sphere": {"radius": 0.03}, "position": [0, 0.035, 0], "mass": BALL_KG}
    scene = {
        "cloths": towel(),
        "colliders": {"ball": ball},
        "pins": {"knot": {"cloth": "towel", "nodes": CORNERS, "parent": "hand"}},
    }
    robot = Robot(client, scene, [0, 0.05, 0], paced)
    spread = robot.world.frame()["towel.positions"][CORNERS] - robot.world.frame()["hand.pose"][:3]
    robot.world.update({"pins": {"knot": {"positions": spread}}})
    robot.move(
        [0, 0.15, 0], 1.5, {"pins": {"knot": {"positions": spread * [0.07, 0, 0.07] - [0, FINGER_M, 0]}}}
    )
    robot.move([0, 0.3, 0], 1)
    robot.move([0.3, 0.3, 0], 2)
    felt = -float(robot.data.body("wrist").xfrc_applied[1])
    robot.move([0.3, 0.15, 0], 1.5)
    return float(np.linalg.norm(robot.world.frame()["ball.pose"][:3] - [0.3, 0.03, 0])), felt


def main() -> None:
    parser = argparse.ArgumentParser(description="A MuJoCo arm folds a towel, and carries a ball in a cloth.")
    parser.add_argument("--socket", help="the daemon's, if not the default")
    with simd_client.connect(parser.parse_args().socket) as client:
        print(f"the halves of the towel lie {100 * fold(client, paced=True):.1f} cm from a perfect fold")
        miss, felt = carry(client, paced=True)
        print(f"the ball arrived {100 * miss:.1f} cm from its goal, and the arm felt {felt:.2f} N")


if __name__ == "__main__":
    main()
