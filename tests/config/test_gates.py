from dataclasses import replace

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import Facts, Version

BUILT_IN = {
    *("fp16", "fp64", "int32_atomics", "int64_atomics", "images", "subgroups"),
    *("int8", "bf16", "fp8", "tensor_cores", "image3d_writes", "float_subnormals"),
    *("c11_atomics", "ordered_atomics", "work_group_functions"),
    *("buffers_256mib", "buffers_2gib", "buffers_4gib", "full_size", "pointer_results"),
}


def entries(matrix, gate):
    return {target.name: " & ".join(map(str, target.gates[gate])) for target in matrix.targets}


def test_every_backend_has_every_default_gate(load):
    matrix = load()
    assert matrix.gate_names >= BUILT_IN
    assert all(target.gates.keys() == matrix.gate_names for target in matrix.targets)


@pytest.mark.parametrize(("compute", "is_open"), [((5, 2), False), ((5, 3), True), ((10, 0), True)])
def test_fp16_opens_on_cuda_at_compute_5_3(load, compute, is_open):
    (cuda,) = load("targets: cuda").targets
    assert judge_all(cuda.gates["fp16"], Facts({"compute": Version(*compute)})).holds is is_open


def test_an_entry_replaces_the_default_of_its_backend_only(load):
    matrix = load("gates: {fp16: {cuda: [compute >= 7.0, cuda >= 12]}}")
    assert entries(matrix, "fp16") == {
        "llvm": "cl_khr_fp16",
        "opencl-cpu": "cl_khr_fp16",
        "opencl": "cl_khr_fp16",
        "cuda": "compute >= 7.0 & cuda >= 12.0",
    }
    assert entries(matrix, "fp64") == entries(load("version: 1"), "fp64")


@pytest.mark.parametrize(
    ("gate", "llvm_cpu_opencl_cuda"),
    [
        ("{opencl: true, default: false}", "false true true false"),
        ("{opencl-cpu: true, default: false}", "false true false false"),
        ("{opencl-cpu: false, opencl: true, default: false}", "false false true false"),
        ("{default: true, cuda: false}", "true true true false"),
        ("false", "false false false false"),
    ],
)
@pytest.mark.parametrize("name", ["mine", "fp16"])
def test_a_backend_beats_its_family_which_beats_default(load, name, gate, llvm_cpu_opencl_cuda):
    matrix = load(f"gates: {{{name}: {gate}}}")
    assert list(entries(matrix, name).values()) == llvm_cpu_opencl_cuda.split()


def test_a_new_gate_can_be_expected(load):
    matrix = load("{targets: [{name: llvm, expects: big-groups}], gates: {Big_Groups: true}}")
    assert matrix.targets[0].expects == ("big_groups",)
    assert "big_groups" in matrix.gate_names


@pytest.mark.parametrize(
    ("targets", "naming"),
    [
        ("[cuda, llvm]", {}),
        ("[cuda, {name: llvm, optional: true}]", {}),
        ("[cuda]", {"targets": ["llvm"]}),
        ("[cuda]", {"TVM_TEST_TARGETS": "llvm"}),
    ],
)
def test_a_gate_with_no_entry_for_a_selected_backend_is_an_error(refusal, targets, naming):
    message = refusal(f"targets: {targets}\ngates:\n  mine: {{cuda: true}}", **naming)
    assert message.startswith("kernelgate.yaml:3: gate 'mine' has no entry for the backend llvm")


def test_a_backend_that_is_not_selected_needs_no_entry(load):
    file = "{targets: [cuda, llvm], gates: {mine: {cuda: true}}}"
    cuda, metal = load(file, TVM_TEST_TARGETS="cuda;metal").targets
    assert "mine" in cuda.gates
    assert metal.unavailable


def test_expecting_a_built_in_gate_that_the_backend_lacks_is_an_error_too(refusal):
    backends = {**descriptors(), "new": replace(descriptors()["llvm"], name="new", gates={})}
    file = "targets: [{name: new, expects: fp16}]"
    assert "has no entry for the backend new" in refusal(file, backends=backends)


def test_default_must_make_sense_for_each_selected_backend_that_it_covers(load, refusal):
    file = "targets: [cuda]\ngates:\n  mine: {default: cuda >= 12.0}"
    assert entries(load(file), "mine") == {"cuda": "cuda >= 12.0"}
    assert "for llvm: unknown fact 'cuda'" in refusal(file, targets=["llvm"])


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("fp61", "fp16"),
        ("fp-16", "fp16"),
        ("sub-groups", "subgroups"),
        ("image", "images"),
        ("TensorCore", "tensor_cores"),
    ],
)
def test_a_garbled_built_in_name_does_not_become_a_new_gate(refusal, slip, meant):
    assert f"did you mean {meant!r}?" in refusal(f"gates: {{{slip}: false}}")


@pytest.mark.parametrize("name", ["fp32", "fp4", "int16_atomics", "images3d"])
def test_a_new_gate_may_resemble_a_built_in_one(load, name):
    assert name in load(f"gates: {{{name}: true}}").gate_names
