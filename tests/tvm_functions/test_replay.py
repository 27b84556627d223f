"""Plans and their replay. Nothing here needs TVM.

The folder is not named tvm, since `tests` is on the path and would lend that name to a package.
"""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import kernelgate.tvm
from kernelgate import (
    ArgumentError,
    ConfigError,
    MemoryDamage,
    Mismatch,
    SanitizerFinding,
    assert_close,
)
from kernelgate.tvm import HostCode, Plan, replay, target_for

SOURCE = """
kernel void scale(global float *out, global const float *in, float factor, long offset) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  out[i + offset] = in[i] * factor;
}
"""
X = np.arange(24, dtype=np.float32).reshape(3, 8)
INPUT, OUTPUT, TEMPORARY = range(3)


def scale(out, source, factor, offset=0, groups=(2, 3, 1)):
    numbers = [{"value": factor, "dtype": "float32"}, {"value": offset, "dtype": "int64"}]
    arguments = [out, source, *numbers]
    return {"kernel": "scale", "arguments": arguments, "groups": groups, "group_size": (4, 1, 1)}


def document(*launches, dtype="float32"):
    buffers = [{"shape": X.shape, "dtype": dtype}]
    roles = dict.fromkeys(["inputs", "outputs", "temporaries"], buffers)
    return {"language": "opencl", "source": SOURCE, "launches": launches, **roles}


def plan(*launches):
    return Plan.model_validate(document(*launches))


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_a_saved_plan_makes_its_launches_in_order(device_on, tmp_path, target):
    plan(scale(TEMPORARY, INPUT, 0.5), scale(OUTPUT, TEMPORARY, 6)).save(tmp_path / "plan.json")
    (y,) = replay(device_on(target), Plan.load(tmp_path / "plan.json"), X)
    assert_close(y, 3 * X, ulp=0)


def test_saving_keeps_infinities_and_long_integers(tmp_path):
    original = plan(scale(OUTPUT, INPUT, -np.inf, offset=2**62 + 1))
    original.save(tmp_path / "plan.json")
    assert Plan.load(tmp_path / "plan.json") == original


@pytest.mark.parametrize(
    ("target", "launch"),
    [
        ("llvm", scale(OUTPUT, INPUT, 1, groups=(2, 2, 1))),
        ("opencl-cpu", scale(OUTPUT, TEMPORARY, 1)),
    ],
)
def test_outputs_and_temporaries_start_as_poison(device_on, target, launch):
    (y,) = replay(device_on(target), plan(launch), X)
    assert np.isnan(y[-1]).all()
    with pytest.raises(Mismatch):
        assert_close(y, X, ulp=0)


def test_llvm_finds_the_read_of_an_unwritten_temporary(device_on):
    with pytest.raises(SanitizerFinding, match="uninitialised read"):
        replay(device_on("llvm"), plan(scale(OUTPUT, TEMPORARY, 1)), X)


def test_a_write_beyond_a_temporary_is_caught(device_on):
    with pytest.raises(MemoryDamage):
        replay(device_on("llvm"), plan(scale(TEMPORARY, INPUT, 1, offset=1)), X)


@pytest.mark.parametrize("launches", [[], [scale(OUTPUT, INPUT, 1, groups=(0, 1, 1))]])
def test_a_plan_that_launches_nothing_fails(device_on, launches):
    with pytest.raises(HostCode, match="launches no kernel"):
        replay(device_on("llvm"), plan(*launches), X)


@pytest.mark.parametrize("inputs", [[], [X, X], [X.T], [X.astype(np.float64)]])
def test_inputs_must_be_those_of_the_plan(device_on, inputs):
    with pytest.raises(ArgumentError, match=r"inputs are \(float32\[3, 8\]\), not"):
        replay(device_on("llvm"), plan(scale(OUTPUT, INPUT, 1)), *inputs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read the plan"),
        ("{", "Invalid JSON"),
        (json.dumps(document(scale(3, INPUT, 1))), "scale takes buffer 3, of only 3"),
        (json.dumps(document(dtype="object")), "inputs.0.dtype: .*'object' is not"),
        (json.dumps(document() | {"version": 2}), "version"),
    ],
    ids=["missing", "cut off", "buffer", "type", "version"],
)
def test_a_broken_plan_is_refused_with_the_cause(tmp_path, text, cause):
    if text:
        (tmp_path / "plan.json").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        Plan.load(tmp_path / "plan.json")


@pytest.mark.parametrize(
    ("backend", "sanitized", "reason"),
    [("hip", False, "no source for the backend hip"), ("llvm", True, "sanitizer would see none")],
)
def test_a_target_that_cannot_judge_tvms_code_is_skipped(backend, sanitized, reason):
    with pytest.raises(pytest.skip.Exception, match=reason):
        target_for(SimpleNamespace(backend=backend, sanitized=sanitized))


def test_an_opencl_device_never_gets_llvm_code(device_on):
    assert target_for(device_on("opencl-cpu"))["kind"] == "opencl"


@pytest.mark.skipif(kernelgate.tvm.installed(), reason="TVM is installed")
def test_the_suite_is_an_error_without_tvm(project):
    ran = project.run("--suite", "tvm")
    assert ran.code == 1
    assert set(ran.statuses().values()) == {"error"}
    assert "pip install 'kernelgate[tvm]'" in ran.output
