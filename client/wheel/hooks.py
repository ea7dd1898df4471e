"""What pip's build of the repository's root does beyond packing the client: it builds the programs."""

import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class Version(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        """The suffix makes pip put this in place of the pure client of the same release."""
        header = Path(self.root, "proto/version.h").read_text()
        metadata["version"] = re.findall(r'SIMD_VERSION "(.*)"', header)[0] + "+daemon"


class Programs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError(
                "to edit the client in place, run `pip install -e client/python` and set SIMD_BIN"
            )
        self._folder = tempfile.TemporaryDirectory(prefix="simd-wheel-")
        jobs = f"--jobs={len(os.sched_getaffinity(0))}"
        make = ["make", jobs, "VIEWER_MODULES=", "wheel-programs", f"WHEEL_BIN={self._folder.name}"]
        subprocess.run(make, cwd=self.root, check=True)
        build_data["force_include"][self._folder.name] = "simd_client/bin"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
