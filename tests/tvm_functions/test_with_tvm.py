"""What needs TVM itself: `tox -e tvm`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import kernelgate.tvm
from kernelgate import ArgumentError, MemoryDamage, Mismatch, assert_close
from kernelgate.suites.tvm import test_topi as suite
from kernelgate.tvm import HostCode, export, run

if not kernelgate.tvm.installed():
    pytest.skip("TVM is not installed; `tox -e tvm` runs these", allow_module_level=True)

import tvm
from tvm import te, topi

EXAMPLE = Path(__file__).parents[2] / "examples" / "tvm"
OPERATORS = {each.name: each for each in suite.OPERATORS}
X = np.arange(8, dtype=np.float32)


def doubled(x):
    return te.compute(x.shape, lambda i: x[i] * 2)


def prim_func(size=8):
    x = te.placeholder((size,), "float32", "x")
    return te.create_prim_func([x, doubled(x)])


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
@pytest.mark.parametrize(
    "function",
    [doubled, prim_func(), tvm.IRModule({"twice": prim_func()})],
    ids=["tensors", "PrimFunc", "IRModule"],
)
def test_each_form_of_function_runs(device_on, target, function):
    (y,) = run(device_on(target), function, X)
    assert_close(y, 2 * X, ulp=0)


def test_a_gpu_module_with_no_kernel_fails(device_on):
    with pytest.raises(HostCode, match="no opencl kernel"):
        run(device_on("opencl-cpu"), prim_func().with_attr("tirx.is_scheduled", True), X)


def test_a_function_that_leaves_a_part_to_the_host_fails():
    def half_scheduled(x):
        return te.create_prim_func([x, doubled(topi.gpu.sort(x))]).with_attr(
            "tirx.is_scheduled", True
        )

    with pytest.raises(HostCode, match="the host, not a kernel, writes"):
        export("opencl", half_scheduled, X)


def test_guards_apply_to_tvms_own_runtime(device_on):
    def one_too_far(x):
        def store(ins, outs):
            flat = tvm.tirx.decl_buffer((9,), "float32", layout=None)
            return tvm.tirx.SeqStmt(
                [
                    tvm.tirx.DeclBuffer(flat, data=outs[0].data),
                    tvm.tirx.BufferStore(flat, tvm.tirx.const(1, "float32"), [8]),
                ]
            )

        return te.extern(x.shape, [x], store, dtype="float32")

    with pytest.raises(MemoryDamage):
        run(device_on("llvm"), one_too_far, X)


@pytest.mark.parametrize(
    ("function", "inputs", "cause"),
    [
        ("add", [X], "this is a str"),
        (prim_func(), [X[:4]], r"inputs are \(float32\[8\]\), not \(float32\[4\]\)"),
        (prim_func(), [X, X], "no parameter left for an output"),
        (prim_func(te.var("n")), [X], "the shape of x is symbolic"),
        (tvm.IRModule({"a": prim_func(), "b": prim_func()}), [X], "has 2 functions"),
    ],
    ids=["no function", "shape", "no output", "symbolic", "two functions"],
)
def test_a_function_that_cannot_be_run_is_refused_with_the_cause(function, inputs, cause):
    with pytest.raises(ArgumentError, match=cause):
        export("opencl", function, *inputs)


def test_loops_on_the_host_are_unrolled_with_their_sizes():
    plan = export("opencl", OPERATORS["cumsum"].tensors, np.zeros((1, 1025), np.float32))
    up = [each for each in plan.launches if each.kernel == "main_kernel_1"]
    assert [each.arguments[-1].value for each in up] == list(range(11))
    assert [each.groups[0] for each in up] == [3, 2] + [1] * 9


@pytest.mark.parametrize("operator", suite.OPERATORS, ids=str)
def test_the_suite_rejects_one_wrong_value_in_any_output(operator, device_on, monkeypatch):
    device = device_on("llvm")
    suite.test_matches_numpy(device, np.random.default_rng(0), operator)
    outputs = run(device, operator.tensors, *operator.inputs(np.random.default_rng(0)))
    for place in range(len(outputs)):
        wrong = [each.copy() for each in outputs]
        values = wrong[place].reshape(-1)
        values[abs(values).argmax()] *= 1.001 if values.dtype.kind == "f" else 2
        monkeypatch.setattr(kernelgate.tvm, "run", lambda *_, wrong=wrong: wrong)
        with pytest.raises(Mismatch):
            suite.test_matches_numpy(device, np.random.default_rng(0), operator)


def test_the_race_in_cumsum_is_found_and_the_rest_passes(project):
    project.write(
        "kernelgate.yaml",
        """
        targets:
          - name: no-opt
            backend: opencl-cpu
            platform: Portable Computing Language
            build_options: [-cl-opt-disable]
          - {name: oclgrind, backend: opencl-cpu, sanitize: true, optional: true}
          - {name: nvrtc, backend: cuda, compile_only: true, arch: [sm_90]}
        suites: [tvm]
        timeout: 200
        """,
    )
    ran = project.run()
    expected = {f"test_matches_numpy[{name}]": "pass" for name in OPERATORS}
    expected["test_matches_numpy[cumsum]"] = "fail"
    assert ran.statuses("no-opt") == expected
    compiled = [c["status"] for c in ran.results["cases"] if c["target"].startswith("nvrtc")]
    assert compiled == ["compiled"] * len(OPERATORS)
    if set(ran.statuses("oclgrind").values()) == {"not-run"}:
        pytest.skip("Oclgrind is not installed")
    assert ran.statuses("oclgrind") == expected
    assert "race" in ran.cases("oclgrind")["test_matches_numpy[cumsum]"]["message"]


def test_the_example_passes(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    ran = project.run()
    assert ran.code == 0
    for target in ("llvm", "opencl-cpu"):
        assert list(ran.statuses(target).values()) == ["pass"] * 3
