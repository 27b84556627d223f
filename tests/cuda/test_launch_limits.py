"""Launches just inside and just outside each limit of sm_90, on the GPU and its two stand-ins."""

from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends import descriptors
from kernelgate.config.facts import Version
from kernelgate.device.api import Device, Evidence
from kernelgate.device.host import DeviceHost
from kernelgate.errors import BuildError, CompileOnly, LaunchError
from kernelgate.matrix import load_matrix

KERNELS = Path(__file__).with_name("kernels")
TARGETS = {
    "gpu": "{name: it, backend: cuda}",
    "compile-only": "{name: it, backend: cuda, compile_only: true, arch: sm_90}",
    "llvm": "{name: it, backend: llvm, arch: sm_90}",
}
STATIC, SHARED = 48 << 10, 227 << 10
MOST_BLOCKS_ON_A_CPU = 1 << 16


@dataclass(frozen=True)
class Launch:
    kernel: str = "plain"
    block: tuple = (1, 1, 1)
    grid: tuple = (1, 1, 1)
    dynamic: int = 0
    static: int = 1024
    registers: int = 0


def hungry(registers, threads):
    return Launch("hungry", (threads, 1, 1), registers=registers)


#: The launch inside, the launch outside, and the figure that the refusal names.
LIMITS = {
    "threads": (Launch(block=(32, 32, 1)), Launch(block=(25, 41, 1)), "1024"),
    "block-x": (Launch(block=(1024, 1, 1)), Launch(block=(1025, 1, 1)), "1024"),
    "block-y": (Launch(block=(1, 1024, 1)), Launch(block=(1, 1025, 1)), "1024"),
    "block-z": (Launch(block=(1, 1, 64)), Launch(block=(1, 1, 65)), "64"),
    "grid-x": (Launch(grid=(2**31 - 1, 1, 1)), Launch(grid=(2**31, 1, 1)), "2,147,483,647"),
    "grid-y": (Launch(grid=(1, 65535, 1)), Launch(grid=(1, 65536, 1)), "65,535"),
    "grid-z": (Launch(grid=(1, 1, 65535)), Launch(grid=(1, 1, 65536)), "65,535"),
    "static": (
        Launch("mixed", static=STATIC, dynamic=4),
        Launch("mixed", static=STATIC + 4, dynamic=4),
        "(49,152|0xc000)",
    ),
    "dynamic": (
        Launch("dynamic", dynamic=SHARED),
        Launch("dynamic", dynamic=SHARED + 1),
        "232,448",
    ),
    "static-and-dynamic": (
        Launch("mixed", dynamic=SHARED - 1024),
        Launch("mixed", dynamic=SHARED - 1023),
        "232,448",
    ),
    "launch-bounds": (Launch("bounded", (100, 1, 1)), Launch("bounded", (101, 1, 1)), "100"),
    "launch-bounds-2d": (Launch("bounded", (4, 25, 1)), Launch("bounded", (6, 17, 1)), "100"),
    "registers": (hungry(64, 1024), hungry(65, 1024), "896"),
    # 65 count as 72. Without that, 992 threads would fit.
    "registers-by-8": (hungry(65, 896), hungry(65, 897), "896"),
    # 25 warps would fit, but they count as 28.
    "warps-by-4": (hungry(80, 768), hungry(80, 769), "768"),
    "most-registers": (hungry(255, 256), hungry(255, 257), "256"),
}


@pytest.fixture(scope="module", params=TARGETS)
def host(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("config")
    (folder / "kernelgate.yaml").write_text(f"targets: [{TARGETS[request.param]}]")
    host = DeviceHost(load_matrix(None, descriptors(), environ={}, cwd=folder).targets[0])
    found = host.discovery
    compute = found.device and found.device.facts.values.get("compute")
    try:
        if request.param == "gpu" and compute != Version(9, 0):
            pytest.skip(f"needs an sm_90 GPU: {found.reason or found.device.name}")
        yield host
    finally:
        host.stop()


@pytest.fixture
def evidence():
    return Evidence()


@pytest.fixture
def device(host, evidence):
    device = Device(host, evidence)
    yield device
    device.close()


def build(device, evidence, launch):
    if not launch.registers:
        return device.build(KERNELS / "limits.cu", {"STATIC_BYTES": launch.static})
    if device.backend == "llvm":
        pytest.skip("only a GPU's compiler counts registers")
    program = device.build(KERNELS / "registers.cu", {"REGISTERS": launch.registers})
    assert evidence.resources["registers.cu", "hungry"].registers == launch.registers
    return program


def run(device, evidence, launch):
    out = device.zeros(2, np.int32)
    whole = [threads * blocks for threads, blocks in zip(launch.block, launch.grid, strict=True)]
    kernel = build(device, evidence, launch)[launch.kernel]
    kernel(out, global_size=whole, local_size=launch.block, shared_bytes=launch.dynamic)
    return out.get()[0]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_launch_just_inside_is_accepted(device, evidence, limit):
    launch = LIMITS[limit][0]
    if device.backend == "llvm" and prod(launch.grid) > MOST_BLOCKS_ON_A_CPU:
        pytest.skip("too many blocks to run on a CPU")
    if device.compile_only:
        with pytest.raises(CompileOnly):
            run(device, evidence, launch)
    else:
        assert run(device, evidence, launch) == 1


@pytest.mark.parametrize("limit", LIMITS)
def test_a_launch_just_outside_is_refused(device, evidence, limit):
    _, launch, figure = LIMITS[limit]
    kind = (BuildError, LaunchError) if limit == "static" else LaunchError
    with pytest.raises(kind, match=rf"limit of {figure}\b|{figure} max"):
        run(device, evidence, launch)


@pytest.mark.parametrize("host", ["gpu"], indirect=True)
@pytest.mark.parametrize("limit", [name for name in LIMITS if name != "static"])
def test_nvidias_driver_draws_the_same_line(device, evidence, limit):
    """Kernelgate refuses before the driver is asked, so this asks the driver alone."""

    def is_accepted(native, program, out, kernel, grid, block, dynamic):
        cuda, function = native.driver, program.function(kernel)
        try:
            if dynamic:
                opt_in = cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
                function.set_attribute(opt_in, dynamic)
            function._launch_kernel(grid, block, int(out).to_bytes(8, "little"), dynamic, None)
        except cuda.Error:
            return False
        return True

    def ask(launch):
        program, out = build(device, evidence, launch), device.zeros(2, np.int32)
        sizes = launch.grid, launch.block, launch.dynamic
        return device.call(is_accepted, program, out, launch.kernel, *sizes)

    assert [ask(launch) for launch in LIMITS[limit][:2]] == [True, False]
