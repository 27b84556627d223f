"""Flags beat the environment, which beats the file."""

import pytest

MALI = '{"kind":"opencl","device":"mali"}'
ADRENO = '{"kind":"opencl","device":"adreno"}'
BACKENDS = {"llvm", "opencl", "opencl-cpu", "cuda"}

# As CI scripts spell them, each with the targets that it stands for.
TVM_VALUES = {
    "llvm": "llvm",
    "cuda": "cuda",
    "opencl": "opencl",
    "llvm;cuda": "llvm cuda",
    "llvm; cuda": "llvm cuda",
    "llvm; llvm -device=arm_cpu; cuda; cuda -model=unknown -libs=cudnn": "llvm cuda",
    "cuda;metal;rocm;nvptx": "cuda metal rocm nvptx",
    "cuda;opencl;metal;rocm;vulkan;nvptx;opencl -device=mali,aocl_sw_emu": (
        "cuda opencl metal rocm vulkan nvptx"
    ),
    "cuda;opencl;metal;rocm;nvptx;opencl -device=mali,aocl_sw_emu,adreno": (
        "cuda opencl metal rocm nvptx"
    ),
    "vulkan -from_device=0": "vulkan",
    "opencl -device=adreno": "opencl",
    'cuda;opencl;metal;rocm;nvptx;{"kind":"opencl","device":"mali,adreno"}': (
        "cuda opencl metal rocm nvptx"
    ),
    '{"kind":"vulkan","from_device":0}': "vulkan",
    f"cuda;metal;rocm;nvptx;opencl;{MALI};{ADRENO}": "cuda metal rocm nvptx opencl",
    '{"kind": "llvm", "note": "a;b"};cuda': "llvm cuda",
    "llvm -mcpu=native, cuda": "llvm cuda",
    '"llvm;cuda"': "llvm cuda",
    " LLVM ;; Cuda;\r\n": "llvm cuda",
    "llvm,cuda": "llvm cuda",
    "opengl": "opengl",
}


def names(matrix):
    return [target.name for target in matrix.targets]


@pytest.mark.parametrize("variable", ["TVM_TEST_TARGETS", "KERNELGATE_TARGETS"])
@pytest.mark.parametrize("value", TVM_VALUES)
def test_named_backends_are_required_and_other_kinds_are_unavailable(load, variable, value):
    matrix = load(**{variable: value})
    assert names(matrix) == TVM_VALUES[value].split()
    for target in matrix.targets:
        lacking = target.name not in BACKENDS
        assert target.optional == lacking
        assert (f"no {target.name} backend" in target.unavailable) == lacking


@pytest.mark.parametrize("value", ["llvm,cuda", "llvm -mcpu=native,cuda"])
def test_relays_variable_is_split_on_commas(load, value):
    assert names(load(RELAY_TEST_TARGETS=value)) == ["llvm", "cuda"]


@pytest.mark.parametrize(
    "variable",
    ["KERNELGATE_TARGETS", "TVM_TEST_TARGETS", "RELAY_TEST_TARGETS", "PYOPENCL_CTX", "CUDA_DEVICE"],
)
def test_an_empty_variable_counts_as_unset(load, variable):
    assert load(**{variable: ""}) == load()


@pytest.mark.parametrize("value", ['""', "' '", " \r\n", "\f", "\xa0"])
def test_a_list_of_targets_that_is_only_blanks_or_quotes_counts_as_unset(load, value):
    assert load(TVM_TEST_TARGETS=value) == load()


def test_the_variable_that_tvms_scripts_copy_from_is_not_read_itself(load):
    assert load(TVM_RELAY_TEST_TARGETS="cuda") == load()


def test_each_source_beats_the_next_and_says_so(load):
    file = "targets: [llvm]"
    environ = {"RELAY_TEST_TARGETS": "cuda"}
    assert load(file).notes == ()
    assert load(file, **environ).notes == (
        "RELAY_TEST_TARGETS (cuda) overrides the targets of kernelgate.yaml (llvm).",
    )
    environ["TVM_TEST_TARGETS"] = "opencl"
    assert names(load(file, **environ)) == ["opencl"]
    environ["KERNELGATE_TARGETS"] = "opencl-cpu"
    assert names(load(file, **environ)) == ["opencl-cpu"]
    flagged = load(file, targets=["llvm"], **environ)
    assert names(flagged) == ["llvm"]
    for variable, value in environ.items():
        assert f"--target overrides {variable}={value!r}." in flagged.notes


def test_options_that_are_not_applied_are_reported(load):
    notes = load(TVM_TEST_TARGETS="opencl -device=mali,adreno").notes
    assert any("'-device=mali,adreno' are not applied" in note for note in notes)


def test_flags_may_repeat_and_hold_lists(load):
    assert names(load(targets=["CUDA,llvm", "cuda", "opencl"])) == ["cuda", "llvm", "opencl"]


@pytest.mark.parametrize("naming", [{"targets": ["mine"]}, {"KERNELGATE_TARGETS": "Mine"}])
def test_a_named_target_keeps_its_settings_and_becomes_required(load, naming):
    file = "targets: [llvm, {name: mine, backend: cuda, device: 1, optional: true}]"
    (target,) = load(file, **naming).targets
    assert (target.name, target.options.device, target.optional) == ("mine", 1, False)


@pytest.mark.parametrize(
    ("file", "falls_back"),
    [
        (None, False),
        ("targets: [llvm]", False),
        ("targets: [opencl]", False),
        ("targets: [{name: opencl, fallback: true}]", True),
    ],
)
def test_a_named_target_falls_back_only_if_the_file_says_so(load, file, falls_back):
    assert load(file, targets=["opencl"]).targets[0].fallback == falls_back


@pytest.mark.parametrize("backend", ["opencl", "sycl"])
def test_a_declared_target_falls_back_only_if_the_file_says_so(load, backend):
    file = f"targets: [{backend}, {{name: any, backend: {backend}, fallback: true}}]"
    assert [each.fallback for each in load(file).targets] == [False, True]


def test_a_backend_that_the_file_lacks_takes_its_timeout_and_gates(load):
    file = "{targets: [llvm], timeout: 7, gates: {fp16: {cuda: false}}}"
    (target,) = load(file, targets=["cuda"]).targets
    assert (target.timeout, str(target.gates["fp16"][0])) == (7, "false")


@pytest.mark.parametrize(
    ("naming", "cause"),
    [
        ({"targets": ["cdua"]}, "--target: unknown target 'cdua'; did you mean 'cuda'?"),
        ({"targets": ["metal"]}, "--target: unknown target 'metal'"),
        ({"targets": [""]}, "--target names no target"),
        ({"TVM_TEST_TARGETS": "llvm;cdua"}, "did you mean 'cuda'?"),
        ({"TVM_TEST_TARGETS": ";"}, "TVM_TEST_TARGETS names no target"),
        ({"TVM_TEST_TARGETS": "$TARGETS"}, "unknown target '$TARGETS'"),
        ({"TVM_TEST_TARGETS": '{"kind":'}, "bad JSON target"),
        ({"TVM_TEST_TARGETS": '{"device":0}'}, 'needs a "kind"'),
    ],
)
def test_a_slip_is_an_error_and_not_an_optional_target(refusal, naming, cause):
    assert cause in refusal(**naming)


def test_cuda_device_applies_only_where_the_file_names_none(load):
    matrix = load("targets: [cuda, {name: own, backend: cuda, device: 0}]", CUDA_DEVICE="1")
    assert [target.options.device for target in matrix.targets] == [1, 0]
    (note,) = matrix.notes
    assert "CUDA_DEVICE=1" in note


def test_targets_that_a_variable_adds_have_gates(load):
    first, second = load("targets: [opencl]", PYOPENCL_TEST="0:0,1").targets
    assert first.name != second.name
    assert "fp16" in second.gates


@pytest.mark.parametrize(
    ("flags", "optional"),
    [
        (["opencl"], {"opencl": False, "opencl-2": True}),
        (["opencl-2"], {"opencl-2": False}),
        (["opencl", "opencl-2"], {"opencl": False, "opencl-2": False}),
    ],
)
def test_a_target_that_a_variable_adds_can_be_rerun_by_name(load, flags, optional):
    targets = load(targets=flags, PYOPENCL_TEST="0:0,1").targets
    assert [(target.name, target.optional) for target in targets] == list(optional.items())
    assert targets[-1].options == load("targets: opencl", PYOPENCL_TEST="0:0,1").targets[1].options


def test_a_malformed_variable_matters_only_to_targets_that_read_it(load, refusal):
    assert names(load(targets=["llvm"], PYOPENCL_TEST="0:0:0")) == ["llvm"]
    assert "PYOPENCL_TEST=0:0:0" in refusal(targets=["opencl"], PYOPENCL_TEST="0:0:0")


def test_a_variable_cannot_take_a_name_that_the_file_uses(refusal):
    file = "targets: [opencl, {name: opencl-2, backend: llvm}]"
    assert "a second target named 'opencl-2'" in refusal(file, PYOPENCL_TEST="0:0,1")
