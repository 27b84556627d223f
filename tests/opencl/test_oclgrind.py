"""`sanitize: true` on an OpenCL target, with the real Oclgrind."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kernelgate import Mismatch, assert_close
from kernelgate.backends import descriptors
from kernelgate.backends.opencl import sanitizer as oclgrind
from kernelgate.device.api import open_device
from kernelgate.errors import MemoryDamage, MissingTool, SanitizerFinding, ToolchainError
from kernelgate.matrix import load_matrix
from kernelgate.testing import GROUP, Shape, shrunk, thinned

SOURCE = Path(__file__).with_name("kernels") / "hidden_faults.cl"
HEADER = SOURCE.with_suffix(".h")
CONFIG = "targets: [{name: grind, backend: opencl, sanitize: true}]\n"
VALUES = np.arange(64, dtype=np.int32)
KINDS = {
    "local_race": "data race",
    "global_race": "data race",
    "unwritten": "uninitialised read",
    "unwritten_local": "uninitialised read",
    "past_the_end": "out-of-bounds read",
    "before_the_start": "out-of-bounds read",
    "stray_write": "out-of-bounds write",
    "skipped_barrier": "divergent barrier",
    "flood": "out-of-bounds read",
}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    try:
        oclgrind.find_library()
    except MissingTool as error:
        pytest.skip(str(error))
    config = tmp_path_factory.mktemp("grind") / "kernelgate.yaml"
    config.write_text(CONFIG)
    environ = {"PYOPENCL_CTX": "portable:0,1"}
    (target,) = load_matrix(config, descriptors(), environ=environ, cwd=config.parent).targets
    hostile = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors", "OCLGRIND_DATA_RACES": "0"}
    return replace(target, env=hostile)


@pytest.fixture(scope="module")
def device(target):
    with open_device(target) as opened:
        yield opened


def copy_with(device, kernel):
    out, spare = device.empty(64, np.int32), device.empty(64, np.int32)
    device.build(SOURCE)[kernel](device.array(VALUES), out, spare, 0, global_size=64, local_size=64)
    return out.get()


def headline(kernel):
    (place,) = (
        f"{name}:{number}"
        for name, file in ((SOURCE.name, SOURCE), (HEADER, HEADER))
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if line.endswith(f"// {kernel}")
    )
    return f"{KINDS[kernel]} in kernel '{kernel}' at {place}"


def test_variables_lead_to_no_other_platform(device):
    assert device.name == "Oclgrind Simulator"


@pytest.mark.parametrize("kernel", KINDS)
def test_a_finding_names_its_kind_kernel_and_line(device, kernel):
    # This also leaves written buffers behind, whose addresses the next ones take.
    assert_close(copy_with(device, "sound"), VALUES)
    with pytest.raises(SanitizerFinding) as caught:
        copy_with(device, kernel)
    first, *rest = str(caught.value).splitlines()
    assert first == headline(kernel)
    assert 0 < len(rest) < 40


@pytest.mark.parametrize("kernel", ["global_race", "unwritten", "past_the_end"])
def test_values_alone_do_not_show_the_fault(device_on, kernel):
    llvm = device_on("llvm")._target
    with open_device(replace(llvm, options=replace(llvm.options, checks=()))) as unchecked:
        assert_close(copy_with(unchecked, kernel), VALUES)


def test_only_the_targets_own_env_turns_off_the_check_of_uninitialised_values(target, monkeypatch):
    off = {"OCLGRIND_UNINITIALIZED": "0"}
    with open_device(replace(target, env=off)) as lenient:
        assert_close(copy_with(lenient, "unwritten"), VALUES)
    monkeypatch.setenv(*off.popitem())
    with open_device(target) as strict, pytest.raises(SanitizerFinding):
        copy_with(strict, "unwritten")


def test_a_new_buffer_owes_nothing_to_a_smaller_one_at_its_address(device):
    for _ in range(2):
        small = [device.zeros(1, np.int32) for _ in range(8)]
        del small
        assert_close(copy_with(device, "sound"), VALUES)


def test_an_unwritten_output_still_holds_poison(device):
    with pytest.raises(Mismatch, match=r"never written|unwritten|not written"):
        assert_close(device.empty(3, np.float32).get(), np.zeros(3, np.float32))


def test_a_buffer_sent_in_pieces_counts_as_written(device):
    source = "kernel void ends(global int *x, int last) { x[1] = x[0] + x[last]; }"
    values = np.arange((2 << 20) + 5, dtype=np.int32)
    x = device.array(values)
    device.build(source).ends(x, values.size - 1, global_size=1)
    values[1] = values[-1]
    assert_close(x.get(), values)


@pytest.mark.parametrize(("name", "dtype"), [("int", np.int32), ("uchar", np.uint8)])
def test_a_write_to_an_empty_array_fails(device, name, dtype):
    program = device.build(f"kernel void put(global {name} *x) {{ x[0] = 1; }}")
    with pytest.raises((SanitizerFinding, MemoryDamage)):
        program.put(device.empty(0, dtype), global_size=1)


def test_a_finding_in_a_call_outlasts_its_context(device):
    def race(native):
        import pyopencl as cl

        context = cl.Context([native.device])
        source = "kernel void own(global int *x) {\n x[0] = get_global_id(0); }"
        queue, buffer = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
        cl.Program(context, source).build().own(queue, (2,), None, buffer).wait()
        cl.Context([native.device])

    with pytest.raises(SanitizerFinding, match=r"^data race in kernel 'own' at .*:2\n"):
        device.call(race)


def test_what_oclgrind_cannot_do_is_no_pass_and_no_wrong_value(target, project):
    project.write("kernelgate.yaml", CONFIG + "suites: [./mine]\n")
    project.tests(
        """
        def test_half(device):
            program = device.build(
                "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\\n"
                "kernel void square(global half *x) { x[0] *= x[0]; }"
            )
            with pytest.raises(Exception):
                program.square(device.array(np.float16([1])), global_size=1)

        @pytest.mark.gate("fp16")
        def test_gated(device):
            touch(device)

        @pytest.mark.gate("full_size")
        def test_large(device):
            touch(device)

        def test_sound(device):
            check_iota(device)
        """
    )
    ran = project.run()
    assert ran.statuses("grind") == {
        "test_half": "error",
        "test_gated": "skip",
        "test_large": "skip",
        "test_sound": "pass",
    }
    cases = ran.cases("grind")
    assert cases["test_half"]["message"].startswith("Oclgrind cannot run the code in kernel 'squ")
    assert "Oclgrind" in cases["test_gated"]["message"]


def test_a_library_that_does_not_load_makes_the_target_unavailable(target, tmp_path):
    (broken := tmp_path / "liboclgrind-rt-icd.so").touch()
    with (
        pytest.raises(ToolchainError, match="unavailable: Oclgrind does not load"),
        open_device(replace(target, env={"OCL_ICD_VENDORS": str(broken)})),
    ):
        pass


def test_absence_comes_with_a_remedy(monkeypatch, tmp_path):
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)
    monkeypatch.setattr(oclgrind, "_library_folders", lambda: [tmp_path])
    with pytest.raises(MissingTool) as caught:
        oclgrind.find_library()
    assert "apt install oclgrind" in caught.value.remedy


def test_shapes_shrink_only_under_a_sanitizer_and_keep_their_last_group(device, device_on):
    for count in (0, 1, GROUP + 1, 3 * GROUP, 3 * GROUP + 1, 1009, 4096, 65537):
        small = shrunk(device, count)
        assert min(count, 2 * GROUP + 1) <= small <= min(count, 3 * GROUP)
        assert small % GROUP == count % GROUP
        assert shrunk(device_on("llvm"), count) == count
    assert Shape.of(5, 1009, axis=1).on(device) == Shape.of(5, 177, axis=1)
    rows = np.arange(1009)
    assert_close(thinned(device, 2 * rows), 2 * thinned(device, rows))
    assert len(set(thinned(device, rows))) == 177
