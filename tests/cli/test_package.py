"""The sdist, and the wheel that is built from it."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USER_CODE = """\
import kernelgate

def check(device: kernelgate.Device) -> None:
    reveal_type(device.build("scale.cl"))
    kernelgate.assert_clsoe
"""


def python(*arguments, cwd, **env):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)


def build(kind, source, out):
    built = python("-m", "hatchling", "build", "-t", kind, "-d", out, cwd=source)
    assert built.returncode == 0, built.stderr
    (file,) = out.iterdir()
    return file


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path) for path in files if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    with tarfile.open(build("sdist", ROOT, tmp_path_factory.mktemp("sdist"))) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
        archive.extractall(folder)
    (top,) = folder.iterdir()
    return top


@pytest.fixture(scope="module")
def installed(sdist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site packages")
    with zipfile.ZipFile(build("wheel", sdist, tmp_path_factory.mktemp("wheel"))) as archive:
        archive.extractall(folder)
    return folder


def test_the_sdist_has_the_licence_and_the_tests_and_no_output_of_a_run(sdist):
    files = files_in(sdist)
    assert {"LICENSE", "README.md", "tox.ini", "tests/conftest.py", "docs/api.md"} <= files
    assert {"tools/tox_report.py", "action.yml", ".github/workflows/ci.yml", ".ci/run"} <= files
    assert all(name.endswith(".schema.json") for name in files_in(sdist / "reports"))
    assert not [name for name in files if "_cache/" in name or ".hypothesis/" in name]


def test_the_wheel_has_every_source_file_inside_one_package_and_no_other(installed):
    expected = files_in(ROOT / "harness/kernelgate")
    for name in ("suites", "configs"):
        expected |= {f"{name}/{file}" for file in files_in(ROOT / name)}
    expected |= {f"schemas/{name}.schema.json" for name in ("config", "known", "results")}
    assert files_in(installed / "kernelgate") == expected
    assert [p.name for p in installed.iterdir() if p.suffix != ".dist-info"] == ["kernelgate"]


def test_the_wheel_finds_its_own_suites_and_configs(installed, tmp_path):
    code = """if True:
        from kernelgate.config.bundled import CONFIGS
        from kernelgate.suites.random import philox
        print(CONFIGS, philox.__file__, sep="\\n")
    """
    found = python("-c", code, cwd=tmp_path, PYTHONPATH=str(installed)).stdout.splitlines()
    assert found == [f"{installed}/kernelgate/{n}" for n in ("configs", "suites/random/philox.py")]


def test_strict_mypy_sees_the_types_of_the_api_and_a_misspelt_name(installed, tmp_path):
    (tmp_path / "user.py").write_text(USER_CODE)
    said = python("-m", "mypy", "--strict", "user.py", cwd=tmp_path, PYTHONPATH=str(installed))
    assert 'Revealed type is "kernelgate.device.program.Program"' in said.stdout
    assert 'no attribute "assert_clsoe"' in said.stdout
    assert "Found 1 error" in said.stdout
