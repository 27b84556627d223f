"""The runtime library's checks of what crosses between host and device."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from kernelgate.nvcc.command import main
from kernelgate.nvcc.settings import VARIABLE, Settings

SOURCE = Path(__file__).with_name("boundary.cu")
LINES = {
    text.rpartition("  // ")[2]: f"boundary.cu:{number}"
    for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
}

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    program = tmp_path_factory.mktemp("boundary") / "boundary"
    assert main([str(SOURCE), "-o", str(program)]) == 0

    def run(scene, **variables):
        environment = os.environ | variables
        done = subprocess.run(
            [program, scene], capture_output=True, text=True, check=False, env=environment
        )
        return done.returncode, done.stderr

    return run


@pytest.mark.parametrize(
    ("scene", "words", "lines"),
    [
        ("host reads device", "reads device memory, at byte 12", ["host read", "x"]),
        ("host pointer", "host pointer in kernel 'twice'", ["access", "host pointer"]),
        ("past the end", "on buffer 'x', element 32", ["access", "x"]),
        ("before the start", "out-of-bounds read", ["look back", "x"]),
        ("shared struct", "'tile', byte 4", ["gather"]),
        ("race", "data race in kernel 'racy'", ["race"]),
        ("mask", "leaves out its caller", ["mask"]),
        ("long copy", "out-of-bounds write in cudaMemcpy", ["long copy", "x"]),
        ("long fill", "128 bytes from byte 4", ["long fill", "x"]),
        ("carried marks", "on buffer 'x', element 5", ["access", "sixth", "x"]),
        ("bad launch", "failed launch of kernel 'twice'", ["bad launch"]),
        ("stored", "out-of-bounds write in cudaMemset", ["stored", "x"]),
        ("cleared", "failed launch of kernel 'twice'", ["cleared"]),
        ("overwritten", "failed launch of kernel 'twice'", ["overwritten"]),
        ("printed", "double free in cudaFree", ["printed", "x", "free"]),
        ("assert", "cudaErrorAssert, and the program never checked it", ["assert"]),
        ("freed in kernel", "use after free in kernel 'twice'", ["access", "x", "free"]),
        ("freed in copy", "use after free in cudaMemcpy", ["freed copy", "x", "free"]),
        ("double free", "double free in cudaFree", ["again", "x", "free"]),
    ],
)
def test_a_finding_fails_the_program_with_its_lines(play, scene, words, lines):
    status, said = play(scene)
    assert status == 1, said
    assert words in said
    assert {LINES[each] for each in lines} <= set(re.findall(r"boundary\.cu:\d+", said)), said


@pytest.mark.parametrize("scene", ["handled", "threads"])
def test_a_program_that_checks_its_errors_passes(play, scene):
    status, said = play(scene)
    assert status == 0, said
    assert "kernelgate:" not in said


def test_a_copy_of_wholly_unwritten_memory_gets_one_note(play):
    status, said = play("unwritten copy")
    assert status == 0, said
    assert said.count("note: copy of uninitialised memory in cudaMemcpy") == 1
    assert {LINES["unwritten"], LINES["y"]} <= set(re.findall(r"boundary\.cu:\d+", said))


def test_an_unchecked_read_before_the_first_allocation_does_not_crash(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, Settings(checks=()).to_json())
    assert main([str(SOURCE), "-o", str(program := tmp_path / "boundary")]) == 0
    assert subprocess.run([program, "before the start"], check=False).returncode == 0


def test_a_program_refuses_the_settings_of_another_target(play):
    status, said = play("none", **Settings(arch="sm_75").to_environment())
    assert status == 1
    assert "built for another target" in said
