"""Random valid kernels, each against what the evaluator says that it must give."""

import pytest

from kernelgate import Device

from .checking import check
from .edits import without_spins
from .generator import generate

pytestmark = pytest.mark.feature("generated")

QUICK_DRAWS = 4
#: `quick` runs the same kernels whatever the run's seed, so that it never fails by chance.
QUICK_SEED = 0


@pytest.mark.case_timeout(3600)  # Shrinking a failure builds hundreds of programs.
@pytest.mark.draws(quick=QUICK_DRAWS, full=200)
def test_matches_evaluator(device: Device, run_seed: int, draw: int) -> None:
    kernel = generate(QUICK_SEED if draw < QUICK_DRAWS else run_seed, draw)
    # A miscompile could reach an endless loop, and hang a GPU.
    check(device, without_spins(kernel) if device.facts["type"] == "gpu" else kernel)
