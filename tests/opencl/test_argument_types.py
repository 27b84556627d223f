"""Arguments are checked against what a type means to the driver's own compiler."""

import numpy as np
import pytest

from kernelgate.backends.protocol import LocalMemory
from kernelgate.device.api import open_device
from kernelgate.errors import ArgumentError
from opencl.targets import POCLS, target

HEADER = """\
#if __OPENCL_VERSION__ >= 120
typedef float real;
#else
typedef int real;
#endif
typedef real same;
typedef VECTOR vector;
typedef signed char tiny;
typedef half stored;
typedef global real *reals;
typedef enum { BACK = -1, FORTH = 1 } way;
enum mode { OFF, ON };
typedef struct { int count; float gain; } pair;
typedef struct unseen unseen;
typedef image2d_t picture;
typedef sampler_t filter;
"""
SOURCE = """\
#include "types.h"
kernel void by_same(global float *out, same x) { *out = x; }
kernel void by_vector(global float *out, vector x) { *out = x.z; }
kernel void by_tiny(global float *out, tiny x) { *out = x; }
kernel void by_way(global float *out, way x) { *out = x; }
kernel void by_mode(global float *out, enum mode x) { *out = x; }
kernel void by_pair(global float *out, pair x) { *out = x.gain; }
kernel void to_real(global float *out, constant real *x) { *out = *x; }
kernel void to_reals(global float *out, reals x) { *out = *x; }
kernel void to_stored(global float *out, global const stored *x) { *out = vload_half(0, x); }
kernel void to_unseen(global unseen *x) {}
kernel void image(read_only image2d_t x) {}
kernel void named_image(picture x) {}
kernel void sampler(sampler_t x) {}
kernel void named_sampler(filter x) {}
#define real int
#define float int
"""
PAIR = np.dtype([("count", "i4"), ("gain", "f4")])
DRIVERS = {name: {"driver": it} for name, it in POCLS.items()} | {"oclgrind": {"sanitize": True}}


@pytest.fixture(scope="module", params=DRIVERS.values(), ids=DRIVERS)
def device(request):
    with open_device(target("opencl-cpu", **request.param)) as opened:
        yield opened


@pytest.fixture(scope="module")
def program(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("types")
    (folder / "types.h").write_text(HEADER)
    return device.build(SOURCE, options="-Werror -DVECTOR=float3", include_dirs=[folder])


@pytest.mark.parametrize(
    ("kernel", "right", "wrong"),
    [
        ("by_same", 1.0, np.int32(1)),
        ("by_same", np.float32(1), np.float64(1)),
        ("by_vector", np.float32([0, 0, 1]), np.int32([0, 0, 1, 0])),
        ("by_tiny", 1, 200),
        ("by_way", 1, np.float32(1)),
        ("by_mode", np.int32(1), np.int64(1)),
        ("by_pair", np.array((0, 1), PAIR), np.float32(1)),
        ("to_real", np.float32([1]), np.int32([1])),
        ("to_reals", np.float32([1]), np.float64([1])),
        ("to_stored", np.float16([1]), np.float32([1])),
    ],
)
def test_a_named_type_takes_only_what_it_means(device, program, kernel, right, wrong):
    if kernel.startswith("to_"):
        right, wrong = device.array(right), device.array(wrong)
    out = device.empty(1, np.float32)
    with pytest.raises(ArgumentError, match="argument 'x' must be"):
        program[kernel](out, wrong, global_size=1)
    program[kernel](out, right, global_size=1)
    assert out.get() == [1]


@pytest.mark.parametrize("kernel", ["image", "named_image", "sampler", "named_sampler"])
def test_an_image_or_a_sampler_takes_no_array_or_number(device, program, kernel):
    for argument in (device.array(np.float32([1])), np.int64(1), np.int32(1), LocalMemory(8)):
        with pytest.raises(ArgumentError, match=r"'x' must be (an image2d_t|a kernelgate.Sampler)"):
            program[kernel](argument, global_size=1)
