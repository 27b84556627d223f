import pickle
from pathlib import Path

import pytest

from kernelgate.backends.opencl.options import Options
from kernelgate.config.bundled import CONFIGS

ALL = ["llvm", "opencl-cpu", "opencl", "cuda"]
EVERY_KEY = """
    version: 1
    timeout: 30
    suites: [vision]
    targets:
      - llvm
      - name: debug
        backend: opencl
        optional: true
        fallback: false
        platform: portable
        device: 1
        driver: 3.10
        exclude: [clover]
        requires: [opencl >= 2.0, cl_khr_fp64]
        expects: [fp64]
        build_options: [-cl-opt-disable]
        env: {POCL_DEBUG: no, MASK: 0755, THREADS: 2, EMPTY: ""}
        wrapper: [oclgrind, --data-races]
        timeout: 0.5
"""


def names(matrix):
    return [target.name for target in matrix.targets]


def test_every_key_reaches_the_target(load):
    plain, debug = load(EVERY_KEY).targets
    assert (plain.name, plain.backend, plain.optional, plain.timeout) == ("llvm", "llvm", False, 30)
    assert (debug.backend, debug.optional, debug.fallback) == ("opencl", True, False)
    assert debug.options == Options("portable", 1, "3.10", ("clover",))
    assert list(map(str, debug.requires)) == ["opencl >= 2.0", "cl_khr_fp64"]
    assert debug.expects == ("fp64",)
    assert debug.build_options == ("-cl-opt-disable",)
    assert debug.env == {"POCL_DEBUG": "no", "MASK": "0755", "THREADS": "2", "EMPTY": ""}
    assert debug.wrapper == ("oclgrind", "--data-races")
    assert debug.timeout == 0.5


def test_a_matrix_survives_the_trip_to_another_process(load):
    matrix = load(EVERY_KEY)
    assert pickle.loads(pickle.dumps(matrix)) == matrix


def test_a_bare_name_is_required_and_has_its_backends_defaults(load):
    (target,) = load("targets: [opencl]").targets
    assert (target.optional, target.fallback, target.timeout) == (False, False, 60)
    assert list(map(str, target.requires)) == ["opencl >= 1.2"]


def test_an_empty_requires_lifts_the_minimum_version(load):
    assert load("targets: [{name: opencl, requires: []}]").targets[0].requires == ()


def test_a_quoted_number_is_a_name_and_not_an_index(load):
    options = load('targets: [{name: opencl, platform: 0, device: "90"}]').targets[0].options
    assert (options.platform, options.device) == (0, "90")


@pytest.mark.parametrize("content", [None, "timeout: 5"])
def test_by_default_all_four_are_optional_and_opencl_does_not_fall_back(load, content):
    matrix = load(content)
    assert names(matrix) == ALL
    assert all(target.optional for target in matrix.targets)
    assert not matrix.targets[2].fallback
    assert (matrix.path is None) == (content is None)


@pytest.mark.parametrize(
    ("name", "expected"), [("cpu", ALL[:2]), ("gpu", ["cuda", "opencl", "opencl-cpu"])]
)
def test_a_bundled_config_is_found_by_name_and_requires_its_targets(load, name, expected):
    matrix = load(path=Path(name))
    assert matrix.path == CONFIGS / f"{name}.yaml"
    assert names(matrix) == expected
    assert not any(target.optional for target in matrix.targets)


def test_a_named_config_beats_the_one_in_the_folder(load, tmp_path):
    (tmp_path / "other.yaml").write_text("targets: cuda")
    assert names(load("targets: llvm", path=Path("other.yaml"))) == ["cuda"]


def test_the_yml_suffix_is_found_but_not_beside_yaml(load, refusal, tmp_path):
    (tmp_path / "kernelgate.yml").write_text("targets: cuda")
    assert names(load()) == ["cuda"]
    assert "has both" in refusal("targets: llvm")


def test_a_missing_config_suggests_its_neighbour(refusal):
    message = refusal("targets: llvm", path=Path("kernelgat.yaml"))
    assert message == "kernelgat.yaml: no such file; did you mean 'kernelgate.yaml'?"


def test_a_folder_is_not_a_config(refusal):
    assert "this is a folder" in refusal(path=Path())


def test_a_dangling_link_does_not_become_the_default_config(refusal, tmp_path):
    (tmp_path / "kernelgate.yaml").symlink_to("gone.yaml")
    assert refusal() == "kernelgate.yaml: no such file"


def test_commands_with_a_slash_start_at_the_config_and_others_on_the_path(load, tmp_path):
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci/m.yaml").write_text(
        "targets:\n"
        "  - {name: llvm, compiler: bin/clang, wrapper: ./watch a/b}\n"
        "  - {name: system, backend: llvm, compiler: clang-17}\n"
    )
    local, system = load(path=Path("ci/m.yaml")).targets
    assert local.options.compiler == str(tmp_path / "ci/bin/clang")
    assert local.wrapper == (str(tmp_path / "ci/watch"), "a/b")
    assert system.options.compiler == "clang-17"
