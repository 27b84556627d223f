"""A user's project in a temporary folder, and the real command run on it."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

PRELUDE = """
import os, signal, time
from pathlib import Path
import numpy as np
import pytest
import kernelgate

IOTA = "kernel void iota(global int *out) { out[get_global_id(0)] = get_global_id(0); }"

def check_iota(device, offset=0):
    out = device.empty(8, np.int32)
    device.build(IOTA).iota(out, global_size=8)
    kernelgate.assert_close(out.get(), np.arange(8, dtype=np.int32) + offset, ulp=0)

def touch(device):
    assert device.array(np.int32([7])).get()[0] == 7
"""
_SELECTORS = ("KERNELGATE_TARGETS", "TVM_", "RELAY_", "PYOPENCL_", "PYTEST_", "GITHUB_")


@dataclass
class Ran:
    code: int
    output: str
    out: Path

    @property
    def results(self):
        return json.loads((self.out / "results.json").read_text())

    def cases(self, target="llvm"):
        """By the part of the id after the file, or by the file's id if it has no more."""
        mine = [case for case in self.results["cases"] if case["target"] == target]
        return {case["id"].partition("::")[2] or case["id"]: case for case in mine}

    def statuses(self, target="llvm"):
        return {name: case["status"] for name, case in self.cases(target).items()}

    def verdicts(self, target="llvm"):
        return {name: case["verdict"] for name, case in self.cases(target).items()}


class Project:
    def __init__(self, root):
        self.root = root
        self.write("kernelgate.yaml", "targets: [llvm]\nsuites: [./mine]\n")
        (root / "mine").mkdir()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def tests(self, text, name="mine/test_it.py"):
        return self.write(name, PRELUDE + textwrap.dedent(text))

    def start(self, *arguments, module="kernelgate", env=(), cwd=".", **options):
        clean = {k: v for k, v in os.environ.items() if not k.startswith(_SELECTORS)}
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, arguments)],
            cwd=self.root / cwd,
            env={**clean, **dict(env)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def finish(self, process, out="reports/latest"):
        try:
            output, _ = process.communicate(timeout=240)
        finally:
            process.kill()
        print(output)
        return Ran(process.returncode, output, self.root / out)

    def command(self, *arguments, **options):
        words = list(map(str, arguments))
        out = words[words.index("--out") + 1] if "--out" in words else "reports/latest"
        return self.finish(self.start(*words, **options), Path(options.get("cwd", ".")) / out)

    def run(self, *arguments, workers=0, **options):
        """Workers take a second or two to start, so a test asks for them where they matter."""
        return self.command("run", "-n", workers, *arguments, **options)

    def pytest(self, *arguments, **options):
        return self.command(*arguments, module="pytest", **options)
