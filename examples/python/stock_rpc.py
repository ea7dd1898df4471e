"""Drives a world with a MessagePack-RPC library that knows nothing of simd: pynvim's (python3-pynvim).

python3 stock_rpc.py "$XDG_RUNTIME_DIR/simd/control.sock"
"""

import sys

from pynvim.msgpack_rpc import AsyncSession, EventLoop, MsgpackStream, Session

rpc = Session(AsyncSession(MsgpackStream(EventLoop("socket", sys.argv[1]))))
rpc.error_wrapper = lambda error: RuntimeError(error["message"])

scene = {
    "paused": True,
    "cloths": {"curtain": {"grid": {"nodes": [16, 16], "v": [0, -1, 0]}}},
    "pins": {"rail": {"cloth": "curtain", "nodes": list(range(16))}},
}
world = rpc.request("world.create", {"scene": scene, "owned": True})["name"]
rpc.request("world.update", {"world": world, "patch": {"air": {"wind": [0, 0, 3]}}, "over": 0.5})
reached = rpc.request("world.step", {"world": world, "steps": 60})
print(f"step {reached['step']}, at {reached['time']:g} s")
print("wind", rpc.request("world.scene", {"world": world})["air"]["wind"])
rpc.close()
