"""Machines and faults that PoCL cannot show, through the real loader and PyOpenCL."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import Version
from kernelgate.device.api import Device
from kernelgate.device.host import DeviceHost
from kernelgate.errors import BuildError, DeviceLost, LaunchError, ToolchainError
from opencl.fake_icd import (
    INVALID_VALUE,
    OUT_OF_HOST_MEMORY,
    OUT_OF_RESOURCES,
    device,
    int32,
    int64,
    platform,
)
from opencl.targets import target

KERNEL = "kernel void k() {}"
MIXED = (
    platform("Clover"),
    platform("Broken", device("unreachable"), get_devices=OUT_OF_HOST_MEMORY),
    platform("Host", device("Xeon", "cpu", "3.0")),
    platform("Legacy", device("G80", opencl="1.0"), device("Cedar", opencl="1.1")),
    platform("Modern", device("FPGA", "accelerator"), device("Ampere", opencl="3.0")),
)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("icd") / "libfake.so"
    source = Path(__file__).with_name("fake_icd.c")
    command = [sys.executable, "-m", "ziglang", "cc", "-O1", "-shared", "-fPIC", "-o", built]
    subprocess.run([*command, source], check=True)
    return built


@pytest.fixture
def machine(library, tmp_path):
    """`machine(platforms, **keys)` is the host of such a target, on a machine with only those."""
    hosts = []

    def start(platforms, backend="opencl", vendors=library, **keys):
        script = tmp_path / f"script{len(hosts)}"
        script.write_text("".join(platforms))
        env = {
            "OCL_ICD_VENDORS": str(vendors),
            "OCL_ICD_PLATFORM_SORT": "none",
            "FAKE_ICD_SCRIPT": str(script),
        }
        hosts.append(DeviceHost(target(backend, env=env, **keys)))
        return hosts[-1]

    yield start
    for host in hosts:
        host.stop()


@pytest.fixture
def lone(machine):
    """The host of a target on a machine with one GPU, which gives these answers."""
    return lambda requires=(), **answers: machine(
        [platform("Fake", device("GPU", **answers))], requires=list(requires) or ["true"]
    )


def gate(host, name):
    return judge_all(host.target.gates[name], host.discovery.device.facts).holds


def test_the_gpu_is_taken_and_all_else_is_listed_in_one_order_whatever_the_loaders(machine):
    found = machine(MIXED).discovery
    assert (found.device.name, found.device.platform, found.warnings) == ("Ampere", "Modern", ())
    reasons = {each.name: each.reason for each in found.rejected}
    assert reasons["Clover"] == "the platform has no devices"
    assert "OUT_OF_HOST_MEMORY" in reasons["Broken"]
    assert reasons["G80 (Legacy 1.0, OpenCL 1.0)"] == "needs opencl >= 1.2, has 1.0"
    assert reasons["Cedar (Legacy 1.0, OpenCL 1.1)"] == "needs opencl >= 1.2, has 1.1"
    assert len(reasons) == 6
    assert machine(MIXED[::-1]).discovery == found


def test_with_no_usable_gpu_the_cpu_is_taken_with_a_warning(machine):
    found = machine(MIXED[:4], fallback=True).discovery
    assert found.device.name == "Xeon"
    assert found.warnings == (
        "opencl has no GPU, and runs on the CPU: Xeon (Host 1.0, OpenCL 3.0)",
    )


def test_a_bad_index_lists_the_valid_ones(machine):
    found = machine(MIXED, device=9).discovery
    assert found.device is None
    assert "there is no device 9" in found.reason
    assert "0: G80" in found.reason
    assert "4: Xeon" in found.reason


def test_empty_and_broken_drivers_do_not_hide_a_real_one(machine, library, tmp_path):
    (tmp_path / "fake.icd").write_text(f"{library}\n")
    (tmp_path / "uninstalled.icd").write_text("libgone.so\n")
    (tmp_path / "blank.icd").write_text("")
    host = machine(MIXED, "opencl-cpu", vendors=tmp_path, platform="pocl")
    real = Device(host)
    out = real.empty(1, np.int32)
    real.build("kernel void k(global int *out) { *out = 7; }").k(out, global_size=1)
    assert out.get() == [7]
    assert {"Clover", "Broken"} <= {each.name for each in host.discovery.rejected}


def test_a_variable_that_hides_the_cpu_is_named_before_any_advice_to_install(machine):
    found = machine([], "opencl-cpu").discovery
    assert found.reason.startswith("no OpenCL platform was found; OCL_ICD_VENDORS is ")
    assert (found.device, found.remedy) == (None, "correct or unset OCL_ICD_VENDORS")
    remedy = machine(MIXED[4:], "opencl-cpu").discovery.remedy
    assert remedy == "correct or unset OCL_ICD_VENDORS, or pip install 'kernelgate[cpu]'"


def test_an_opencl_1_0_device_is_asked_nothing_newer_and_has_no_core_atomics(lone):
    host = lone(opencl="1.0", extensions="cl_khr_global_int32_base_atomics")
    facts = host.discovery.device.facts
    assert (facts.values["opencl_c"], facts.failed) == (Version(1, 0), {})
    assert gate(host, "int32_atomics") is False
    with pytest.raises(LaunchError, match=r"sub-buffers, which OpenCL 1\.0 lacks"):
        Device(host).empty(1, np.int32).get()


@pytest.mark.parametrize(
    ("opencl", "extensions"),
    [
        ("1.1", ""),
        (
            "1.0",
            "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
            "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics",
        ),
    ],
    ids=["core", "extension"],
)
def test_int32_atomics_are_core_from_1_1_and_an_extension_before(lone, opencl, extensions):
    assert gate(lone(opencl=opencl, extensions=extensions), "int32_atomics") is True


def test_a_device_like_nvidias_has_no_failed_query_and_its_highest_language(lone):
    host = lone(opencl="3.0", extensions="cl_khr_fp64", half_config=INVALID_VALUE)
    facts = host.discovery.device.facts
    assert (facts.failed, facts.values["opencl_c"]) == ({}, Version(3, 0))
    assert (gate(host, "fp16"), gate(host, "fp64")) == (False, True)


@pytest.mark.parametrize(
    ("extensions", "config", "kept"),
    [("cl_khr_fp16", 7, True), ("cl_khr_fp16", 6, False), ("", 0, True)],
)
def test_halves_are_flushed_only_where_half_arithmetic_declares_it(lone, extensions, config, kept):
    host = lone(extensions=extensions, half_config=int64(config))
    assert gate(host, "half_subnormals") is kept


def test_a_failed_query_is_recorded_and_never_taken_for_no(lone):
    host = lone(extensions=OUT_OF_RESOURCES, images=OUT_OF_HOST_MEMORY)
    failed = host.discovery.device.facts.failed
    assert set(failed) == {
        "features",
        "subgroups",
        "images",
        "ordered_atomics",
        "work_group_functions",
    }
    assert "CL_DEVICE_IMAGE_SUPPORT" in failed["images"]
    assert "OUT_OF_HOST_MEMORY" in failed["images"]
    assert [gate(host, name) for name in ("fp64", "images", "int32_atomics")] == [None, None, True]


def test_devices_that_cannot_describe_themselves_are_listed_and_hide_no_other(machine):
    odd = [
        device("Epiphany", version="coprthr-1.5.0-RC1 (Marathon)"),
        device("Silent", version=""),
        device("Mute", version=OUT_OF_RESOURCES),
        device(b"\xff\xfe\0", opencl="1.1", driver=INVALID_VALUE),
    ]
    found = machine([platform("Odd", *odd, device("Sound"))]).discovery
    assert found.device.name == "Sound"
    reasons = {each.name.split(" (")[0]: each.reason for each in found.rejected}
    assert "'coprthr-1.5.0-RC1 (Marathon)' is unparsable" in reasons["Epiphany"]
    assert "'' is unparsable" in reasons["Silent"]
    assert "OUT_OF_RESOURCES" in reasons["Mute"]
    assert "has 1.1" in reasons["unnamed device"]


def test_a_simulator_that_claims_every_type_is_no_gpu(machine):
    found = machine([platform("Oclgrind", device("Simulator", "all"))], fallback=False).discovery
    assert found.device is None
    assert "no OpenCL GPU" in found.reason


def test_a_device_that_gives_no_context_is_unavailable_with_the_error(lone):
    found = lone(create_context=OUT_OF_HOST_MEMORY).discovery
    assert found.device is None
    assert "cannot be opened" in found.reason
    assert "OUT_OF_HOST_MEMORY" in found.reason


def test_a_device_without_a_compiler_is_the_machines_fault(lone):
    with pytest.raises(ToolchainError, match="no compiler"):
        Device(lone(build=-3)).build(KERNEL)


def test_a_log_that_ignores_line_directives_and_is_not_utf8_still_points_at_the_line(lone):
    host = lone(build=-11, build_log=b"<kernel>:5:3: error: caf\xe9\0")
    with pytest.raises(BuildError, match=r"^source\.cl:2:3: error: caf"):
        Device(host).build(f"\n{KERNEL}", {"A": 1})


@pytest.mark.parametrize(
    "answers",
    [{"event_status": int32(OUT_OF_RESOURCES)}, {"launch": OUT_OF_RESOURCES}],
    ids=["only-in-the-event", "sticky"],
)
def test_a_launch_that_spoils_the_device_costs_its_process(lone, answers):
    host = lone(**answers)
    program, process = Device(host).build(KERNEL), host.process
    with pytest.raises(DeviceLost, match="OUT_OF_RESOURCES"):
        program.k(global_size=1)
    assert not process.alive


def test_a_driver_that_crashes_on_sight_hides_no_other(machine, library, tmp_path):
    source = tmp_path / "crash.c"
    source.write_text("__attribute__((constructor)) void start(void) { __builtin_trap(); }")
    command = [sys.executable, "-m", "ziglang", "cc", "-shared", "-nostdlib", "-O1"]
    subprocess.run([*command, "-o", tmp_path / "crash.so", source], check=True)
    (tmp_path / "crash.icd").write_text(f"{tmp_path}/crash.so\n")
    (tmp_path / "fake.icd").write_text(f"{library}\n")
    found = machine([platform("Modern", device("Ampere"))], vendors=tmp_path).discovery
    assert found.device.name == "Ampere"
    assert found.rejected[-1].name.endswith("crash.icd")
    assert "crashed" in found.rejected[-1].reason
