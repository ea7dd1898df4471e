"""Corners of the YAML that the library reads, seen through `simctl pack`."""

import json
import subprocess

import pytest
from harness import BIN, PATIENCE_S


def pack(text):
    command = [BIN / "simctl", "pack", "--json", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=PATIENCE_S)
    return json.loads(done.stdout or done.stderr)


@pytest.mark.parametrize("value", ["base.yaml", "[base.yaml]", "{file: base.yaml}"])
def test_an_unknown_tag_is_refused_on_any_value(value):
    assert pack(f"rate: 60\nair: !include {value}")["error"]["message"].endswith(":2: unknown tag !include")


def test_standard_tags_may_stand_on_lists_and_maps():
    assert pack("air: !!map {wind: !!seq [1, 0, 0]}") == {"air": {"wind": [1, 0, 0]}}


def test_only_digits_follow_the_prefix_of_an_integer():
    assert pack("a: [0x1f, 0x-1f, 0x 1f, 0x0x1f, 0o+7]") == {"a": [31, "0x-1f", "0x 1f", "0x0x1f", "0o+7"]}
