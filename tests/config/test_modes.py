"""`compile_only`, `sanitize`, and one target for each architecture."""

import pytest

TWO = """
targets:
  - llvm
  - {backend: cuda, compile_only: true, arch: [sm_75, sm_90]}
  - {name: old, backend: cuda, compile_only: true, arch: [sm_52, sm_53]}
  - {name: newest, backend: cuda, compile_only: true, arch: sm_120}
"""


def names(matrix):
    return [target.name for target in matrix.targets]


def test_each_architecture_is_a_target(load):
    matrix = load(TWO)
    assert names(matrix) == ["llvm", "cuda-sm_75", "cuda-sm_90", "old-sm_52", "old-sm_53", "newest"]
    assert [target.compile_only for target in matrix.targets] == [False, *[True] * 5]
    assert [len(target.options.arch) for target in matrix.targets[1:]] == [1] * 5


def test_an_items_name_selects_all_its_targets(load):
    assert names(load(TWO, targets=["old", "cuda-sm_90", "old-sm_53"])) == [
        "old-sm_52",
        "old-sm_53",
        "cuda-sm_90",
    ]


def test_asking_for_cuda_never_gets_an_unnamed_compile_only_item(load):
    [target] = load(TWO, targets=["cuda"]).targets
    assert not target.compile_only


def test_a_backend_that_cannot_run_is_compile_only_unasked(load):
    assert load("targets: [hip]").targets[0].compile_only


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("{backend: llvm, compile_only: true}", "llvm has no 'compile_only'; it is for cuda, hip"),
        ("{backend: hip, compile_only: false}", "hip can only compile"),
        ("{backend: cuda, compile_only: true, sanitize: true}", "nothing to sanitize"),
        ("{backend: sycl, sanitize: true}", "sycl has no 'sanitize'"),
        ("{backend: llvm, sanitize: }", "'sanitize' has no value"),
        ("{backend: cuda, compile_only: true, arch: [sm_75, sm_75]}", "duplicate target"),
    ],
)
def test_modes_that_cannot_be_are_refused(refusal, item, said):
    assert said in refusal(f"targets: [{item}]")
