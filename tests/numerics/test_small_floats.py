"""bfloat16 and fp8, and arrays that come by DLPack."""

import ctypes

import ml_dtypes
import numpy as np
import pytest

from kernelgate import ArgumentError, Mismatch, assert_close
from kernelgate.device.poison import poison_pattern
from kernelgate.numerics.bounds import dot_bound, sum_bound

BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
each_type = pytest.mark.parametrize("dtype", [BF16, E4M3, E5M2, ml_dtypes.float8_e4m3fnuz])


def positive_numbers(dtype):
    size = np.dtype(dtype).itemsize
    values = np.arange(1 << (8 * size - 1), dtype=f"u{size}").view(dtype)
    with np.errstate(invalid="ignore"):
        return values[np.isfinite(values)]


@each_type
def test_neighbours_are_one_ulp_apart(dtype):
    values = positive_numbers(dtype)
    assert_close(values[:-1], values[1:].astype(np.float32), ulp=1)
    with pytest.raises(Mismatch) as raised:
        assert_close(values[:-1], values[1:].astype(np.float32), ulp=0.99)
    assert (raised.value.wrong_elements, raised.value.worst_error) == (values.size - 1, 1)


@each_type
def test_poison_fails_within_any_bound(dtype):
    unwritten = np.frombuffer(poison_pattern(np.dtype(dtype)) * 2, dtype)
    with pytest.raises(Mismatch, match="never written"):
        assert_close(unwritten, np.zeros(2), bound=1e30)


def test_only_bfloat16_can_tell_poison_from_a_computed_nan():
    assert_close(np.frombuffer(poison_pattern(np.dtype(E4M3)), E4M3), [np.nan])
    with pytest.raises(Mismatch, match="never written"):
        assert_close(np.frombuffer(poison_pattern(np.dtype(BF16)), BF16), [np.nan])


@each_type
def test_pythons_numbers_take_the_type_and_any_order_works(dtype):
    assert_close(np.array([3, 1.5], dtype), [1.5, 3], ordered=False)
    with pytest.raises(Mismatch, match=r"is 3 \(0x1.8p\+1\), expected 2"):
        assert_close(np.array([3], dtype), [2])


@each_type
def test_bounds_follow_from_the_format(dtype):
    a, b = np.random.default_rng(1).uniform(0.5, 1, (2, 16, 16)).astype(dtype)
    exact, got = a.astype(float) @ b.astype(float), a.astype("f4") @ b.astype("f4")
    bound = dot_bound(a, b, accumulator=np.float32, result=dtype)
    assert_close(got.astype(dtype), exact, bound=bound)
    assert (bound < exact * float(ml_dtypes.finfo(dtype).eps)).all()
    assert (
        sum_bound(a[0, :2]) >= a[0, :2].astype(float).sum() * float(ml_dtypes.finfo(dtype).eps) / 2
    )


class Tensor:
    """It has only DLPack. `code` is the type that it claims for its bits."""

    def __init__(self, bits, code):
        self.bits, self.code = bits, code

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self):
        capsule = self.bits.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint8.from_address(address + 20).value = self.code
        return capsule


@pytest.mark.parametrize(("dtype", "code"), [(np.float32, 2), (BF16, 4), (E4M3, 10), (E5M2, 12)])
def test_a_dlpack_array_is_an_input_and_a_reference(device_on, dtype, code):
    values = np.arange(6).astype(dtype).reshape(2, 3)
    tensor = Tensor(values.view(f"u{values.itemsize}").T, code)
    got = device_on("opencl-cpu").array(tensor).get()
    assert_close(got, values.T)
    assert_close(got, tensor)


def test_a_type_that_dlpack_does_not_share_is_refused():
    with pytest.raises(ArgumentError, match="this Tensor cannot be read"):
        assert_close([1], Tensor(np.uint8([1]), 99))
