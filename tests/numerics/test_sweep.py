"""Sweeps of a few blocks on real devices; and of all floats, where there is a GPU."""

import numpy as np
import pytest

from kernelgate import Mismatch
from kernelgate.errors import ArgumentError, ToolchainError
from kernelgate.numerics import sweep as sweeping
from kernelgate.numerics.accuracy import assess, spell
from kernelgate.numerics.accuracy_bounds import Bound, bound_for
from kernelgate.numerics.functions import FUNCTIONS
from kernelgate.numerics.sweep import sweep
from kernelgate.numerics.sweep_models import BLOCK, BLOCKS, inputs_of
from kernelgate.testing.accuracy import table_of

SAMPLE = np.arange(0, BLOCKS, 4099)


def block_of(*values):
    return np.float32(values).view(np.uint32) // BLOCK


def run(device, name, blocks, **options):
    bound = bound_for(name, np.float32, table_of(device))
    return sweep(device, FUNCTIONS[name], bound, blocks=blocks, **options)


@pytest.fixture
def device(device_on):
    return device_on("llvm")


@pytest.fixture
def edit(monkeypatch, tmp_path):
    """Edits the sweep's kernels."""

    def apply(change):
        text = sweeping.KERNELS.read_text()
        assert change(text) != text
        (tmp_path / "sweep.cl").write_text(change(text))
        monkeypatch.setattr(sweeping, "KERNELS", tmp_path / "sweep.cl")

    return apply


@pytest.fixture
def spoil(edit):
    """Replaces a built-in, in fp32 and fp64, by an expression in `x` and the right value `y`."""

    def apply(name, expression):
        header = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        for kind in ("float", "double"):
            header += (
                f"__attribute__((overloadable)) {kind} spoilt({kind} x) "
                f"{{ {kind} y = {name}(x); return {expression}; }}\n"
            )
        edit(lambda text: f"{header}#define {name} spoilt\n{text}")

    return apply


@pytest.mark.parametrize("name", ["sin", "tanpi", "exp"])
def test_the_worst_error_is_the_one_that_the_host_finds(device, name):
    blocks = SAMPLE[::4]
    screened = run(device, name, blocks)
    screened.check()
    assert screened.finding.count == blocks.size * BLOCK
    assert screened.on_host < screened.finding.count / 20

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(device, "is_open", lambda gate: gate != "fp64")
        on_host = run(device, name, blocks)
    assert on_host.on_host == on_host.finding.count == screened.finding.count
    assert screened.finding.worst == pytest.approx(on_host.finding.worst, abs=0.002)


@pytest.mark.parametrize(
    ("name", "x", "wrong"),
    [
        ("sin", 1234.567, "y * (1 + 0x1p-20f)"),
        ("exp", 0.3, "y * (1 + 0x1p-21f)"),
        ("exp", 0.3, "NAN"),
        ("exp", 200.3, "FLT_MAX"),
        ("log", -3.3, "0"),
        ("log", 1.0, "-y"),
        ("sinpi", 4099.0, "-y"),
        ("rint", 1e6 + 0.5, "y + 1"),
    ],
)
def test_a_function_that_is_wrong_at_one_float_fails(device, spoil, name, x, wrong):
    spelt = spell(np.float32(x))
    spoil(name, f"x == {spelt}f ? {wrong} : y")
    swept = run(device, name, block_of(x, 7.7, -1e-9))
    assert swept.finding.wrong == 1
    with pytest.raises(Mismatch) as caught:
        swept.check()
    assert f"{name}({spelt})" in str(caught.value)


def test_a_fault_shared_by_fp32_and_fp64_fails_and_its_flood_is_counted(device, spoil):
    spoil("log", "y * (1 + 0x1p-19f)")
    swept = run(device, "log", block_of(5.0) + np.arange(100))
    assert swept.unjudged > 0
    assert swept.finding.wrong + swept.unjudged == 100 * BLOCK
    with pytest.raises(Mismatch, match="more suspects were counted"):
        swept.check()


def test_a_device_with_no_fp64_is_judged_on_the_host(device, spoil, monkeypatch):
    monkeypatch.setattr(device, "is_open", lambda gate: gate != "fp64")
    spoil("exp", "x == 0.3f ? y * (1 + 0x1p-21f) : y")
    swept = run(device, "exp", block_of(0.3, 5.0))
    assert (swept.finding.wrong, swept.on_host) == (1, 2 * BLOCK)


def test_flushing_passes_only_where_it_is_declared(device, spoil):
    spoil("exp", "y < FLT_MIN ? 0 : y")
    blocks = block_of(-90.0, -95.0)
    assert run(device, "exp", blocks).finding.wrong == 2 * BLOCK
    flushed = run(device, "exp", blocks, flush=True)
    assert (flushed.finding.wrong, flushed.on_host) == (0, 0)


def test_a_flushed_input_passes_only_where_it_is_declared(device, spoil):
    spoil("log", "fabs(x) < FLT_MIN ? -INFINITY : y")
    blocks = block_of(1e-39, -1e-39)
    assert run(device, "log", blocks).finding.wrong == 2 * BLOCK
    flushed = run(device, "log", blocks, flush=True)
    assert (flushed.finding.wrong, flushed.on_host) == (0, 0)


@pytest.mark.parametrize(
    ("old", "new"),
    [("summaries[get_global_id(0)] =", ""), ("start < BLOCK;", "start < BLOCK - RUN;")],
    ids=["writes nothing", "stops early"],
)
def test_a_screen_that_leaves_inputs_out_fails(device, edit, old, new):
    edit(lambda text: text.replace(old, new))
    with pytest.raises(Mismatch, match="did not screen 2 of 2 blocks"):
        run(device, "exp", block_of(0.3, 5.0))


def test_a_second_output_is_checked(device, edit):
    blocks = block_of(0.3, -1e9)
    run(device, "frexp", blocks).check()
    edit(lambda text: text.replace("(as_uint)(stored);", "(as_uint)(stored + (x == 0.3f));"))
    with pytest.raises(Mismatch, match=r"1 of 8,192(?s:.*)the exponent of frexp"):
        run(device, "frexp", blocks).check()


def test_ties_of_an_exact_function_are_settled_on_the_device(device):
    swept = run(device, "fract", block_of(-0.3, -0.01))
    assert (swept.finding.wrong, swept.finding.worst, swept.on_host) == (0, 0.5, 0)


def test_results_a_hair_from_correct_rounding_are_all_found(device, spoil):
    spoil("rsqrt", "(1 + 0x1p-33) / sqrt((double)x)")
    blocks = block_of(0.3, 1e-20, 3.0, 50.0)
    x = inputs_of(blocks * np.uint32(BLOCK)).ravel().view(np.float32)
    y = ((1 + 2.0**-33) / np.sqrt(x.astype(np.float64))).astype(np.float32)
    function, bound = FUNCTIONS["rsqrt"], Bound(0, "a test")
    swept = sweep(device, function, bound, blocks=blocks)
    assert swept.finding.wrong == assess(function, [x], [y], bound).wrong > 0


def test_vectors_are_swept_on_opencl(device_on):
    swept = run(device_on("opencl-cpu"), "log", SAMPLE, width=16)
    swept.check()
    assert 0.49 < swept.finding.worst <= 3


@pytest.mark.parametrize("blocks", [[], [-1], [BLOCKS]])
def test_a_sweep_of_no_real_blocks_is_refused(device, blocks):
    with pytest.raises(ArgumentError, match="needs blocks"):
        run(device, "exp", blocks)


@pytest.fixture(params=["cuda", "opencl"])
def gpu(request, device_on):
    try:
        device = device_on(request.param)
    except ToolchainError as error:
        pytest.skip(str(error))
    if device.facts["type"] != "gpu":
        pytest.skip(f"{device.name} is not a GPU")
    return device


def test_one_wrong_float_in_all_is_found_on_a_gpu(gpu, spoil):
    spoil("sin", "x == 0x1.234566p+40f ? y * (1 + 0x1p-20f) : y")
    finding = run(gpu, "sin", None).finding
    assert (finding.wrong, finding.count) == (1, 2**32)
    assert finding.worst_input == ("0x1.234566p+40",)


def test_a_fault_shared_by_fp32_and_fp64_is_found_on_a_gpu(gpu, spoil):
    spoil("exp", "x >= 2 && x < 4 ? y * (1 + 0x1p-19f) : y")
    swept = run(gpu, "exp", None)
    assert (swept.finding.wrong + swept.unjudged, swept.finding.count) == (2**23, 2**32)
