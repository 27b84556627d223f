"""Which device a config and PyOpenCL's variables choose, on machines described as records."""

from itertools import permutations

import pytest

from kernelgate.backends.opencl.choice import DeviceRecord, PlatformRecord, choose
from kernelgate.config.facts import Facts, Version
from kernelgate.errors import ConfigError
from opencl.targets import target, targets

POCL = "Portable Computing Language"


def device(name, kind, driver="1.0"):
    return DeviceRecord(name, kind, "", driver, Facts({"opencl": Version(3)}))


def platform(name, *devices):
    return PlatformRecord(name, devices=devices)


def pocl(version, name="pthread-haswell"):
    return platform(POCL, device(name, "cpu", version))


NVIDIA = platform("NVIDIA CUDA", device("Tesla K20", "gpu"), device("Tesla K40c", "gpu"))
INTEL = platform("Intel(R) OpenCL", device("Core i5 CPU", "cpu"), device("Core i7 CPU", "cpu"))
AMD = platform(
    "AMD Accelerated Parallel Processing", device("gfx803", "gpu"), device("gfx90a", "gpu")
)
APPLE = platform("Apple", device("Iris", "gpu"), device("Xeon CPU", "cpu"))
POCL_WITH_CUDA = platform(POCL, device("cpu-haswell", "cpu"), device("TITAN V", "gpu"))
WORKSTATION = [NVIDIA, INTEL, AMD, APPLE, POCL_WITH_CUDA]


def chosen(machine, environ=None, backend="opencl", **keys):
    """For each resulting target, its device's name or why it has none."""
    found = [choose(machine, each).discovery for each in targets(backend, environ, **keys)]
    return [each.device.name if each.device else each.reason for each in found]


def test_the_newest_driver_of_equal_devices_comes_first_in_any_loader_order():
    default, last = target("opencl-cpu"), target("opencl-cpu", platform=2)
    for machine in permutations([pocl("3.0-rc2"), pocl("3.10", "cpu-haswell"), pocl("3.9")]):
        assert choose(machine, default).discovery.device.driver == "PoCL 3.10"
        assert choose(machine, last).discovery.device.driver == "PoCL 3.0-rc2"


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ({}, "gfx803"),
        ({"platform": "NVIDIA"}, "Tesla K20"),
        ({"platform": "nvidia", "device": 1}, "Tesla K40c"),
        ({"platform": 1}, "Iris"),
        ({"platform": "pocl"}, "TITAN V"),
        ({"device": 4}, "Tesla K20"),
        ({"device": "k40"}, "Tesla K40c"),
        ({"driver": "cuda"}, "Tesla K20"),
        ({"exclude": ["amd", "iris"]}, "Tesla K20"),
        ({"backend": "opencl-cpu"}, "Xeon CPU"),
    ],
    ids=str,
)
def test_keys_choose_the_same_device_in_any_loader_order(keys, name):
    assert chosen(WORKSTATION, **keys) == chosen(WORKSTATION[::-1], **keys) == [name]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"platform": 2}, "no platform 2. The valid ones are 0: NVIDIA CUDA; 1: Intel(R) OpenCL"),
        ({"device": "a100"}, "no device matches 'a100'. The valid ones are 0: Tesla K20"),
        ({"requires": ["opencl >= 9.0"]}, "needs opencl >= 9.0, has 3.0"),
        ({"platform": "intel"}, "a CPU, and `fallback` is off"),
        ({"platform": "nvidia", "backend": "opencl-cpu"}, "no OpenCL CPU device"),
        ({"exclude": ["tesla", "core"]}, "every device is excluded"),
    ],
    ids=str,
)
def test_a_target_that_no_device_fits_says_why(keys, reason):
    (outcome,) = chosen([INTEL, NVIDIA], **keys)
    assert reason in outcome


@pytest.mark.parametrize(
    ("variable", "value", "names"),
    [
        ("PYOPENCL_TEST", "portable:cpu", ["cpu-haswell"]),
        ("PYOPENCL_TEST", "portable:titan", ["TITAN V"]),
        ("PYOPENCL_TEST", "intel(r):pu", ["Core i5 CPU"]),
        ("PYOPENCL_TEST", "nvi:k40", ["Tesla K40c"]),
        ("PYOPENCL_TEST", "amd:gfx803", ["gfx803"]),
        ("PYOPENCL_TEST", "app:cpu", ["Xeon CPU"]),
        ("PYOPENCL_TEST", "0:0,1;intel:i5", ["Tesla K20", "Tesla K40c", "Core i5 CPU"]),
        (
            "PYOPENCL_TEST",
            "0:0,1;intel=i5,i7",
            ["Tesla K20", "Tesla K40c", "Core i5 CPU", "Core i7 CPU"],
        ),
        ("PYOPENCL_CTX", "AMD:90", ["gfx90a"]),
        ("PYOPENCL_CTX", "0", ["Tesla K20"]),
        ("PYOPENCL_CTX", "0:0", ["Tesla K20"]),
        ("PYOPENCL_CTX", "", ["gfx803"]),
    ],
)
def test_a_variable_gives_a_target_for_each_device_it_names(variable, value, names):
    assert chosen(WORKSTATION, {variable: value}, fallback=True) == names


def test_pocl_3_calls_its_device_pthread_and_not_cpu():
    named = {"PYOPENCL_TEST": "portable:pthread"}
    assert chosen([pocl("3.1")], named, "opencl-cpu") == ["pthread-haswell"]
    assert chosen([pocl("3.1")], {"PYOPENCL_TEST": "portable:cpu"}) == [
        "PYOPENCL_TEST=portable:cpu: no device matches 'cpu'. The valid ones are 0: pthread-haswell"
    ]


def test_a_number_in_pyopencl_test_is_an_index_and_never_a_name():
    assert chosen(WORKSTATION, {"PYOPENCL_TEST": "AMD:90"}) == [
        "PYOPENCL_TEST=AMD:90: there is no device 90. The valid ones are 0: gfx803; 1: gfx90a"
    ]


def test_a_bare_platform_warns_of_the_devices_on_which_nothing_runs():
    named = target("opencl", environ={"PYOPENCL_TEST": "portable"}, fallback=True)
    found = choose(WORKSTATION, named).discovery
    assert found.device.name == "TITAN V"
    assert "also names cpu-haswell" in found.warnings[0]


def test_opencl_cpu_ignores_a_variable_that_names_only_gpus_and_says_so():
    found = choose([NVIDIA, INTEL], target("opencl-cpu", environ={"PYOPENCL_CTX": "0"})).discovery
    assert found.device.name == "Core i5 CPU"
    assert found.warnings == ("PYOPENCL_CTX=0 names no CPU, so opencl-cpu ignores it",)


def test_a_target_that_names_its_device_is_not_moved_by_a_variable():
    assert chosen(WORKSTATION, {"PYOPENCL_TEST": "nvi:0,1"}, device="iris") == ["Iris"]


def test_pyopencl_test_overrides_pyopencl_ctx():
    assert chosen(WORKSTATION, {"PYOPENCL_TEST": "app", "PYOPENCL_CTX": "0"}) == ["Iris"]


@pytest.mark.parametrize(
    "environ", [{"PYOPENCL_TEST": "a:b:c"}, {"PYOPENCL_TEST": ";"}, {"PYOPENCL_CTX": "0:0:0"}]
)
def test_a_malformed_variable_is_a_config_error(environ):
    with pytest.raises(ConfigError, match=r"PYOPENCL_\w+=.* is malformed: write PLATFORM"):
        targets("opencl", environ)


@pytest.mark.parametrize(
    "keys", [{}, {"device": "i5"}, {"environ": {"PYOPENCL_CTX": "0"}}], ids=str
)
def test_a_cpu_is_taken_only_with_fallback_and_the_remedy_says_so(keys):
    refused = choose([INTEL], target("opencl", **keys)).discovery
    assert refused.device is None
    assert "add `fallback: true`" in refused.remedy
    assert chosen([INTEL], fallback=True, **keys) == ["Core i5 CPU"]
