"""`device.image` and samplers."""

import numpy as np
import pytest

from kernelgate import ArgumentError, Sampler, assert_close
from kernelgate.errors import SanitizerFinding, ToolchainError

SOURCE = """
kernel void copy1(read_only image1d_t a, write_only image1d_t b) {
  int p = get_global_id(0);
  write_imagef(b, p, read_imagef(a, p));
}
kernel void copy1_buffer(read_only image1d_buffer_t a, write_only image1d_buffer_t b) {
  int p = get_global_id(0);
  write_imagef(b, p, read_imagef(a, p));
}
kernel void copy1_array(read_only image1d_array_t a, write_only image1d_array_t b) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(b, p, read_imagef(a, p));
}
kernel void copy2(image2d_t a, write_only image2d_t b) {
  int2 p = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(b, p, read_imagef(a, p));
}
kernel void copy2_array(read_only image2d_array_t a, write_only image2d_array_t b) {
  int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imagef(b, p, read_imagef(a, p));
}
kernel void fetch3(read_only image3d_t a, global float4 *y) {
  y[0] = read_imagef(a, (int4)(4, 1, 2, 0));
}
typedef image3d_t volume;
kernel void named(volume a) {}
kernel void sample(read_only image2d_t a, sampler_t s, float x, global float4 *y) {
  y[0] = read_imagef(a, s, (float2)(x, 0.5f));
}
"""


@pytest.fixture(params=["opencl-cpu", "llvm", "cuda", "opencl"], scope="module")
def device(request, device_on):
    try:
        return device_on(request.param)
    except ToolchainError as error:
        if request.param in ("opencl-cpu", "llvm"):
            raise
        pytest.skip(str(error))


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.mark.parametrize(
    ("kernel", "shape", "form"),
    [
        ("copy1", (5, 4), {"dimensions": 1}),
        ("copy1_buffer", (5, 4), {"dimensions": 1}),
        ("copy1_array", (3, 5, 4), {"dimensions": 1, "layered": True}),
        ("copy2", (3, 5, 4), {}),
        ("copy2_array", (2, 3, 5, 4), {"layered": True}),
    ],
)
def test_each_kind_of_image_is_read_and_written(device, kernel, shape, form):
    out = device.image(device.empty(shape, np.float32), **form)
    device.build(SOURCE)[kernel](device.image(ramp(*shape), **form), out, global_size=shape[-2::-1])
    assert_close(out.get(), ramp(*shape))


def test_a_volume_has_its_width_last(device):
    y = device.empty(4, np.float32)
    device.build(SOURCE).fetch3(device.image(ramp(3, 2, 5, 4)), y, global_size=1)
    assert_close(y.get(), ramp(3, 2, 5, 4)[2, 1, 4])


def test_order_and_normalisation_can_be_chosen(device):
    pixel = device.image(np.uint8([[[255, 0, 0, 255]]]), channel_order="BGRA", channel_type="unorm")
    out = device.image(device.empty((1, 1, 4), np.float32))
    device.build(SOURCE).copy2(pixel, out, global_size=(1, 1))
    assert_close(out.get(), [[[0, 0, 1, 1]]])


@pytest.mark.parametrize(
    ("sampler", "x", "red"),
    [
        (Sampler(), 9, 4),
        (Sampler(addressing="clamp"), 9, 0),
        (Sampler(filter="linear"), 1, 2),
        (Sampler(normalized_coords=True, addressing="repeat"), 1.75, 4),
        (Sampler(normalized_coords=True, addressing="mirrored_repeat"), 1.75, 0),
    ],
)
def test_a_samplers_settings_reach_the_kernel(device, sampler, x, red):
    y = device.empty(4, np.float32)
    device.build(SOURCE).sample(device.image(ramp(1, 2, 4)), sampler, x, y, global_size=1)
    assert y.get()[0] == red


def test_a_pixel_that_no_kernel_writes_keeps_its_poison(device):
    out = device.image(device.empty((3, 5, 4), np.float32))
    device.build(SOURCE).copy2(device.image(ramp(3, 5, 4)), out, global_size=(5, 2))
    with pytest.raises(AssertionError, match="never written"):
        assert_close(out.get(), ramp(3, 5, 4))


@pytest.mark.parametrize("device", ["llvm"], indirect=True)
def test_a_finding_names_the_image(device):
    unwritten, out = (device.image(device.empty((3, 5, 4), np.float32)) for _ in "ab")
    with pytest.raises(SanitizerFinding, match=r"uninitialised read .* on image 'a'"):
        device.build(SOURCE).copy2(unwritten, out, global_size=(5, 3))


def test_a_typedef_is_resolved_to_its_image(device):
    (parameter,) = device.build(SOURCE).named.parameters
    assert (parameter.type_name, parameter.access) == ("image3d_t", "read_only")


def test_wrong_arguments_are_refused(device):
    sample, y = device.build(SOURCE).sample, device.zeros(4, np.float32)
    flat, volume = device.image(ramp(2, 2, 4)), device.image(ramp(2, 2, 2, 4))
    assert [each.access for each in sample.parameters] == ["read_only", "", "", ""]
    for arguments, message in [
        ((y, Sampler(), 0, y), "'a' must be an image2d_t from device.image, not a device array"),
        ((None, Sampler(), 0, y), "'a' must be an image2d_t"),
        ((volume, Sampler(), 0, y), "not an image3d_t of float32"),
        ((flat, np.uint32(0), 0, y), "'s' must be a kernelgate.Sampler"),
        ((flat, flat, 0, y), "'s' must be a kernelgate.Sampler"),
        ((flat, Sampler(), 0, flat), "'y' must be a device array"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            sample(*arguments, global_size=1)


@pytest.mark.parametrize(
    ("pixels", "form", "message"),
    [
        (ramp(2, 2, 3), {}, "1, 2 or 4 channels"),
        (ramp(0, 2), {}, "at least one pixel"),
        (ramp(2, 2), {"dimensions": 3}, "its axes must be"),
        (np.zeros((2, 2)), {}, "not float64"),
        (ramp(2, 2), {"channel_type": "unorm"}, "must be FLOAT"),
        (ramp(2, 2), {"channel_order": "RGBA"}, "must be R or A"),
    ],
)
def test_pixels_that_make_no_image_are_refused(device, pixels, form, message):
    with pytest.raises(ArgumentError, match=message):
        device.image(pixels, **form)
