"""What the runtime suite's image tests leave out, and what the checks say of images."""

import numpy as np
import pytest

from kernelgate import Sampler, SanitizerFinding, assert_close

SOURCE = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define P (int2)(get_global_id(0), get_global_id(1))
constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
const sampler_t raw = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
float4 neighbour(read_only image2d_t a, sampler_t s, int2 p) {
  return read_imagef(a, s, p + (int2)(1, 0));
}
kernel void copy(image2d_t a, write_only image2d_t b) { write_imagef(b, P, read_imagef(a, P)); }
kernel void samplers(__read_only image2d_t a, __write_only image2d_t b) {
  const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  write_imagef(b, P, neighbour(a, edge, P) + neighbour(a, border, P) + read_imagef(a, raw, P));
}
kernel void halves(read_only image2d_t a, write_only image2d_t b) {
  write_imageh(b, P, read_imageh(a, P) - read_imageh(a, edge, (float2)(0.5f)));
}
kernel void depth(read_only image2d_depth_t a, write_only image2d_depth_t b) {
  write_imagef(b, P, 1 - read_imagef(a, edge, P));
}
kernel void twice(read_write image2d_t a, int2 d) { write_imagef(a, P, read_imagef(a, P + d) * 2); }
kernel void unguarded(image2d_t a, global float4 *y) { *y = neighbour(a, raw, (int2)(4, 1)); }
kernel void mark(write_only image2d_array_t b, int4 p) { write_imageui(b, p, get_global_id(0)); }
kernel void sample(read_only image2d_t a, sampler_t s, float x, global float4 *y) {
  *y = read_imagef(a, s, (float2)(x, 0.5f));
}
"""
PIXELS = np.arange(60, dtype=np.float32).reshape(3, 5, 4)
BYTES = np.arange(256, dtype=np.uint8).reshape(4, 16, 4)


@pytest.fixture
def device(device):
    if device.backend.startswith("opencl"):
        pytest.skip("drivers may lack half, depth, sRGB and read_write images")
    return device


def build(device):
    return device.build(SOURCE, options=["-cl-std=CL2.0"])


def through(device, kernel, pixels, dtype, read=None, written=None):
    out = device.image(device.empty(pixels.shape, dtype), **written or {})
    build(device)[kernel](device.image(pixels, **read or {}), out, global_size=pixels.shape[1::-1])
    return out.get()


def test_samplers_may_be_declared_in_any_scope(device):
    padded = (
        np.pad(PIXELS[:, 1:], ((0, 0), (0, 1), (0, 0)), mode) for mode in ("edge", "constant")
    )
    assert_close(through(device, "samplers", PIXELS, "f4"), sum(padded) + PIXELS)


def test_half_forms_read_and_write(device):
    got = through(device, "halves", PIXELS.astype(np.float16), np.float16)
    assert_close(got, (PIXELS - PIXELS[0, 0]).astype(np.float16))


def test_a_depth_image_has_scalar_colours(device):
    depths = np.uint16([[0, 1, 40000, 65534, 65535]])
    form = {"channel_order": "DEPTH", "channel_type": "unorm"}
    assert_close(through(device, "depth", depths, "u2", form, form), 65535 - depths)


@pytest.mark.parametrize("order", ["ABGR", "sRGBA", "sBGRA"])
def test_further_orders_are_read_and_written(device, order):
    form = {"channel_order": order, "channel_type": "unorm"}
    expected = BYTES[..., [order.lstrip("s").index(each) for each in "RGBA"]] / 255
    if order.startswith("s"):
        c = expected[..., :3]
        expected[..., :3] = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    colors = through(device, "copy", BYTES, np.float32, read=form)
    assert_close(colors, expected, ulp=4)
    assert_close(through(device, "copy", colors, np.uint8, written=form), BYTES)


def test_a_read_write_image_is_updated_in_place(device):
    image = device.image(PIXELS)
    build(device).twice(image, np.int32([0, 0]), global_size=(5, 3))
    assert_close(image.get(), 2 * PIXELS)


def finding(kernel, *arguments, global_size=1):
    with pytest.raises(SanitizerFinding) as caught:
        kernel(*arguments, global_size=global_size)
    return str(caught.value)


@pytest.fixture
def llvm(device_on):
    return device_on("llvm")


def test_a_read_that_leaves_only_its_row_is_out_of_bounds(llvm):
    text = finding(build(llvm).unguarded, llvm.image(PIXELS), llvm.empty(4, np.float32))
    assert text.startswith("out-of-bounds read in kernel 'unguarded' at source.cl:6, on image 'a'")
    assert all(each in text for each in ("pixel (5, 1)\n", "source.cl:20", "it has 5 x 3 pixels"))


def test_a_read_without_a_sampler_is_checked(llvm):
    text = finding(build(llvm).twice, llvm.image(PIXELS), np.int32([-1, 1]))
    assert "out-of-bounds read in kernel 'twice' at source.cl:19, on image 'a'" in text
    assert "pixel (-1, 1)" in text


@pytest.mark.parametrize(
    ("place", "items", "kind"),
    [
        ((5, 0, 0), 1, "out-of-bounds write"),
        ((0, 3, 0), 1, "out-of-bounds write"),
        ((0, 0, 2), 1, "out-of-bounds write"),
        ((4, 2, 1), 2, "data race"),
    ],
)
def test_writes_are_checked(llvm, place, items, kind):
    image = llvm.image(np.zeros((2, 3, 5), np.uint8), layered=True)
    text = finding(build(llvm).mark, image, np.int32([*place, 0]), global_size=items)
    where = f"on image 'b', pixel {place[:2]} of layer {place[2]}"
    assert text.startswith(f"{kind} in kernel 'mark' at source.cl:21, {where}\n")


def test_an_unwritten_pixel_is_found(llvm):
    image, y = llvm.image(llvm.empty((3, 5, 4), np.float32)), llvm.empty(4, np.float32)
    text = finding(build(llvm).sample, image, Sampler(), 9, y)
    assert "uninitialised read in kernel 'sample' at source.cl:23, on image 'a'" in text
    assert "pixel (4, 0)" in text


def test_the_filter_reads_only_pixels_that_count(llvm):
    sample, y = build(llvm).sample, llvm.empty(4, np.float32)
    image, sampler = llvm.image(PIXELS[:1]), Sampler(addressing="none", filter="linear")
    sample(image, sampler, 4.5, y, global_size=1)
    assert_close(y.get(), PIXELS[0, 4])
    assert "pixel (5, 0)" in finding(sample, image, sampler, 4.75, y)
