"""What holds for the command as a whole."""

import contextlib
import json
import os
import pty
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[349]\d|10\d)[;m]")


@pytest.mark.parametrize(
    "command",
    [[Path(sys.executable).with_name("kernelgate")], [sys.executable, "-m", "kernelgate"]],
    ids=["script", "module"],
)
def test_the_version_is_that_of_the_package(command):
    said = subprocess.check_output([*command, "--version"], text=True)
    assert said == f"kernelgate {version('kernelgate')}\n"


def test_help_loads_no_slow_library(project):
    ran = project.command("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = set(re.findall(r"\| +([\w.]+)$", ran.output, re.MULTILINE))
    assert "kernelgate.cli.parser" in loaded
    assert not loaded & {"jinja2", "numpy", "pydantic", "pyopencl", "pytest", "rich", "yaml"}


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(project, env, coloured):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "kernelgate", "devices"]
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", **env}
    shown = b""
    with subprocess.Popen(command, cwd=project.root, env=env, stdout=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert b"ready" in shown
    assert bool(COLOUR.search(shown.decode())) == coloured


def test_progress_into_a_pipe_is_plain_lines(project):
    project.tests("def test_it(device): touch(device)")
    ran = project.run(env={"TERM": "xterm"})
    assert "running 1 case\n" in ran.output
    assert "\x1b" not in ran.output


def test_every_unavailable_target_has_a_cause_and_a_remedy(project):
    project.write(
        "kernelgate.yaml",
        """
        targets:
          - {name: no-wrapper, backend: llvm, wrapper: [no-such-wrapper]}
          - {name: dies, backend: llvm, wrapper: ["false"]}
          - {name: no-clang, backend: llvm, compiler: no-such-clang}
          - {name: no-platform, backend: opencl-cpu, platform: no-such-platform}
          - {name: cuda, env: {CUDA_VISIBLE_DEVICES: "-1"}}
        """,
    )
    expected = {
        "no-wrapper": ("no-such-wrapper", "`wrapper`"),
        "dies": ("status 1", "`wrapper`"),
        "no-clang": ("no-such-clang", "pip install"),
        "no-platform": ("no-such-platform", "`platform`"),
        "cuda": ("", ""),  # The words depend on what the machine has.
        "metal": ("no metal backend", "--target"),
    }
    ran = project.command("devices", "--json", env={"KERNELGATE_TARGETS": ";".join(expected)})
    targets = {target["name"]: target for target in json.loads(ran.output)["targets"]}
    for name, (cause, remedy) in expected.items():
        assert re.search(cause or ".", targets[name]["reason"])
        assert re.search(remedy or ".", targets[name]["remedy"])
