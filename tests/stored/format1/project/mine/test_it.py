from pathlib import Path

import numpy as np
import pytest

import kernelgate

ACCURACY = kernelgate.Accuracy(
    function="f",
    type="float",
    width=2,
    worst=1.5,
    bound=4,
    worst_input=("0x1p0",),
    count=8,
    profile=((0, 0.5), (1, 1.5)),
)


def launch(device, statement="out[i] = i"):
    out = device.empty(8, np.int32)
    source = f"kernel void k(global int *out) {{ int i = get_global_id(0); {statement}; }}"
    device.build(source).k(out, global_size=8)
    return out.get()


def check(device, statement="out[i] = i"):
    kernelgate.assert_close(launch(device, statement), np.arange(8, dtype=np.int32), ulp=0)


def test_pass(device):
    check(device)
    check(device, "out[i] = i + 0")
    device.record_accuracy(ACCURACY)


def test_wrong(device):
    check(device, "out[i] = i + (i == 3)")


def test_known(device):
    check(device, "out[i] = i + (i == 3)")


def test_fixed(device):
    check(device)


def test_assertion(device):
    assert launch(device)[1] == 5


def test_stray(device):
    check(device, "out[i + 1] = i")


def test_build_error(device):
    check(device, "nothing")


def test_crash(device):
    check(device, "out[i + (1L << 44)] = i")


def test_timeout(device):
    check(device, "for (;;) ((volatile global int *)out)[i] = i")


def test_flaky(device):
    first = not Path("tried").exists()
    Path("tried").touch()
    check(device, "out[i] = i + (i == 3)" if first else "out[i] = i")


@pytest.mark.gate("never")
def test_gated(device):
    check(device)


def test_error():
    raise ValueError("the test is at fault")
