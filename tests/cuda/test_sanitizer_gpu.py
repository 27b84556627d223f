"""compute-sanitizer on a real GPU."""

import contextlib
import functools
from pathlib import Path

import numpy as np
import pytest

from kernelgate.backends.cuda import Options
from kernelgate.backends.cuda.sanitizer import TOOLS
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.errors import SanitizerFinding, ToolchainError

FAULTS = Path(__file__).with_name("kernels") / "hidden_faults.cl"
CAUGHT = [
    ("racecheck", "race", "data race"),
    ("racecheck", "race_in_builtin", "data race"),
    ("initcheck", "unwritten", "uninitialised read"),
    ("memcheck", "past_the_end", "out-of-bounds read"),
    ("memcheck", "past_the_end_in_builtin", "out-of-bounds read"),
    ("synccheck", "skipped_barrier", "divergent barrier"),
    ("synccheck", "two_barriers", "divergent barrier"),
]
ABSENT = ("no NVIDIA driver", "no CUDA device:", "PyCUDA is not", "not on PATH", "not supported")


@pytest.fixture(scope="module")
def under():
    """`under("memcheck")` is a device, and `under(None)` one with no sanitizer."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def opened(tool):
            options = Options(tools=(tool,)) if tool else Options()
            target = Target("cuda", "cuda", options, sanitize=bool(tool))
            try:
                return stack.enter_context(open_device(target))
            except ToolchainError as error:
                if any(words in str(error) for words in ABSENT):
                    return str(error)
                raise

        def get(tool):
            if isinstance(device := opened(tool), str):
                pytest.skip(f"needs a CUDA GPU and compute-sanitizer: {device}")
            return device

        yield get


def copies(device, kernel, count=64):
    values = np.arange(count, dtype=np.int32)
    arrays = device.array(values), device.empty(count, np.int32), device.empty(count, np.int32)
    device.build(FAULTS)[kernel](*arrays, 0, global_size=count, local_size=64)
    return (arrays[1].get() == values).all()


@pytest.mark.parametrize(("tool", "kernel", "kind"), CAUGHT)
def test_a_fault_with_right_values_is_found_at_its_line(under, tool, kernel, kind):
    assert copies(under(None), kernel)
    with pytest.raises(SanitizerFinding) as caught:
        copies(under(tool), kernel)
    lines = enumerate(FAULTS.read_text().splitlines(), 1)
    marked = [number for number, text in lines if text.endswith(f"// {kernel}")]
    headlines = [f"{kind} in kernel '{kernel}' at hidden_faults.cl:{line}" for line in marked]
    assert str(caught.value).splitlines()[0] in headlines
    if kind == "data race":
        assert all(f"hidden_faults.cl:{line}\n" in str(caught.value) for line in marked)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_sound_kernel_and_the_faults_that_the_docs_call_unseen_pass(under, tool):
    for kernel in ("sound", "global_race", "unwritten_local", "early_return"):
        assert copies(under(tool), kernel)


@pytest.mark.parametrize("tool", TOOLS)
def test_an_empty_array_holds_poison(under, tool):
    assert np.isnan(under(tool).empty(100_001, np.float32).get()).all()


def test_a_flood_of_findings_does_not_hide_the_next(under):
    for count in (1 << 14, 64):
        with pytest.raises(SanitizerFinding, match="uninitialised read"):
            copies(under("initcheck"), "unwritten", count)
    assert copies(under("initcheck"), "sound")


def test_a_launch_inside_a_call_is_watched_too(under):
    def launch(native, program, values):
        program.function("overrun")(values, block=(65, 1, 1), grid=(1, 1))

    device = under("memcheck")
    program = device.build(
        "\n__global__ void overrun(int *values) { values[threadIdx.x] = 1; }", language="cuda"
    )
    with pytest.raises(SanitizerFinding, match=r"write in kernel 'overrun' at source\.cu:2\n"):
        device.call(launch, program, device.zeros(64, np.int32))
