"""Textures and surfaces mean the same on llvm as on a GPU, which checks these tests if present."""

from pathlib import Path

import numpy as np
import pytest

from kernelgate import ArgumentError, Sampler, SanitizerFinding, assert_close
from kernelgate.backends import cuda
from kernelgate.config.model import Target
from kernelgate.device.api import open_device
from kernelgate.device.host import DeviceHost

SOURCE = Path(__file__).with_name("kernels") / "textures.cu"
#: Each kernel's sides, width first, and its layers. Powers of two keep normalised places exact.
KINDS = {
    "row": ((16,), None),
    "plane": ((8, 4), None),
    "volume": ((8, 4, 2), None),
    "rows": ((8,), 3),
    "planes": ((8, 4), 3),
}
#: How numpy extends an array in the same way.
PADDING = {"clamp_to_edge": "edge", "clamp": "constant", "repeat": "wrap"}
PADDING["mirrored_repeat"] = "symmetric"
MARGIN = 20


@pytest.fixture(scope="module", params=["host", "gpu"])
def device(request, device_on):
    if request.param == "host":
        yield device_on("llvm")
        return
    target = Target("cuda", "cuda", cuda.Options())
    host = DeviceHost(target)
    reason = host.discovery.reason
    host.stop()
    if reason.startswith(("no NVIDIA driver", "no CUDA device:", "PyCUDA is not installed")):
        pytest.skip(f"needs a CUDA GPU: {reason}")
    with open_device(target) as opened:
        yield opened


def wide(device, places, dtype):
    places = np.reshape(places, (len(places), -1))
    return device.array(np.pad(places, ((0, 0), (0, 4 - places.shape[1]))), dtype)


def read(device, kernel, texture, places, lanes=(4,), dtype=np.float32):
    out = device.empty((len(places), *lanes), dtype)
    device.build(SOURCE)[kernel](
        texture, wide(device, places, "f4"), out, grid=1, block=len(places)
    )
    return out.get()


def sampled(texels, place, sampler):
    """One axis at a time. With small whole texels and quarters, every step is exact."""
    texels = np.pad(texels, [(MARGIN, MARGIN)] * len(place) + [(0, 0)], PADDING[sampler.addressing])
    for each in place[::-1]:
        linear = sampler.filter == "linear"
        first, weight = divmod(each + MARGIN - 0.5, 1) if linear else (each + MARGIN, 0)
        texels = (1 - weight) * texels[int(first)] + weight * texels[int(first) + 1]
    return texels


def check_sampling(device, kernel, sampler):
    rng, (sides, layers) = np.random.default_rng(0), KINDS[kernel.partition("_")[0]]
    texels = rng.integers(1, 64, (layers or 1, *sides[::-1], 4)).astype(np.float32)
    places = rng.integers(-32, 48, (64, len(sides))) / 2 + 0.25
    places[:32] %= sides
    places = places.clip(-17.75, 17.75)
    layer = rng.integers(0, layers or 1, 64)
    image = device.image(
        texels if layers else texels[0], dimensions=len(sides), layered=bool(layers)
    )
    given = np.column_stack([places / sides if sampler.normalized_coords else places, layer])
    expected = [sampled(texels[n], place, sampler) for n, place in zip(layer, places, strict=True)]
    if (kernel, sampler.filter, sampler.addressing) == ("row", "linear", "clamp"):
        # A GPU reads a lone row as a plane at y = 0, halfway between the row and its border.
        expected = [each / 2 for each in expected]
    assert_close(read(device, kernel, image.texture(sampler), given), np.array(expected), ulp=0)


@pytest.mark.parametrize("kernel", KINDS)
@pytest.mark.parametrize("filtering", ["nearest", "linear"])
def test_each_address_mode_follows_the_formulas(device, kernel, filtering):
    for addressing in PADDING:
        for normalised in {True, "repeat" in addressing}:
            sampler = Sampler(normalized_coords=normalised, addressing=addressing, filter=filtering)
            check_sampling(device, kernel, sampler)


@pytest.mark.parametrize("kernel", [*(f"{each}_lod" for each in KINDS), "plane_grad"])
def test_a_level_or_a_gradient_reads_the_only_level(device, kernel):
    check_sampling(device, kernel, Sampler(normalized_coords=True, filter="linear"))


def test_the_filter_has_eight_fractional_bits(device):
    texture = device.image(np.float32([0, 256])).texture(Sampler(filter="linear"))
    steps = np.array([0.25, 0.75, 77.25, 77.75, 255.25, 255.75])
    assert_close(read(device, "scalar", texture, 0.5 + steps / 256, ()), np.rint(steps), ulp=0)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
def test_the_normalised_read_mode_scales_integers(device, dtype):
    limits = np.iinfo(dtype)
    texels = np.array([limits.min, limits.min + 1, 0, 1, 100, limits.max], dtype)
    image = device.image(texels, channel_type="snorm" if limits.min else "unorm")
    got = read(device, "fetch_float", image.texture(), range(6), ())
    assert_close(got, np.maximum(texels / limits.max, -1), ulp=1.5)


@pytest.mark.parametrize(
    ("kernel", "texels", "dtype"),
    [
        ("fetch_float", np.float16([0.5, -3, 65504]), "f4"),
        ("fetch_short2", np.int16([[1, -2], [-32768, 32767], [5, 6]]), "i2"),
        ("fetch_uint", np.uint32([1, 2**32 - 1, 7]), "u4"),
    ],
)
def test_a_fetch_gives_its_texel_or_zero_outside(device, kernel, texels, dtype):
    texture = device.image(texels, dimensions=1).texture()
    got = read(device, kernel, texture, [0, 1, 2, 3, -1], texels.shape[1:], dtype)
    assert_close(got, np.concatenate([texels, np.zeros_like(texels[:2])]).astype(dtype))


def test_gather_gives_one_channel_of_four_texels(device):
    texels = np.arange(128, dtype=np.float32).reshape(4, 8, 4)
    got = read(
        device, "gather", device.image(texels).texture(Sampler()), [(3.25, 1.75), (0.25, 3.75)]
    )
    expected = [texels[[2, 2, 1, 1], [2, 3, 3, 2], 1], texels[[3] * 4, [0] * 4, 1]]
    assert_close(got, np.array(expected))


@pytest.mark.parametrize(("kernel", "cubes"), [("cube", 1), ("cubes", 2)])
def test_a_direction_chooses_a_face_and_a_place(device, kernel, cubes):
    texels = np.arange(cubes * 96, dtype=np.float32).reshape(-1, 4, 4)
    layer, row, column = np.indices(texels.shape).reshape(3, -1)
    s, t, m = (column - 1.5) / 2, (row - 1.5) / 2, np.ones(len(row))
    faces = np.array([(m, -t, -s), (-m, -t, s), (s, m, t), (s, -m, -t), (s, -t, m), (-s, -t, -m)])
    places = np.column_stack([3 * faces[layer % 6, :, range(len(row))], layer // 6])
    texture = device.image(texels, dimensions=2, layered=True).texture(Sampler(), cubemap=True)
    assert_close(read(device, kernel, texture, places, ()), texels.ravel())


def move(device, kernel, pixels, source, target, cubemap=False, **form):
    a, b = (device.image(each, **form).surface(cubemap=cubemap) for each in (pixels, 0 * pixels))
    places = (wide(device, each, np.int32) for each in (source, target))
    device.build(SOURCE)[f"move_{kernel}"](a, b, *places, grid=1, block=len(source))
    return b.get()


@pytest.mark.parametrize(
    ("kernel", "shape", "dimensions"),
    [
        *[("row", (7,), 1), ("plane", (3, 5), 2), ("volume", (2, 3, 5), 3), ("rows", (3, 5), 1)],
        *[("planes", (2, 3, 5), 2), ("cube", (6, 2, 2), 2), ("cubes", (12, 2, 2), 2)],
    ],
)
def test_surfaces_are_read_and_written(device, kernel, shape, dimensions):
    pixels = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    places = np.indices(shape).reshape(len(shape), -1)[::-1].T
    form = {"dimensions": dimensions, "layered": len(shape) > dimensions}
    got = move(device, kernel, pixels, places, np.roll(places, -1, 0), "cube" in kernel, **form)
    assert_close(got, np.roll(pixels, 1) + 100)


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [("zero", [[100, 100, 0], [0, 0, 0]]), ("clamp", [[103, 104, 0], [0, 0, 105]])],
)
def test_boundary_modes_define_what_lies_outside(device, kernel, expected):
    pixels = np.int32([[1, 2, 3], [4, 5, 6]])
    got = move(device, kernel, pixels, [(3, 0), (-1, 2), (1, 1)], [(0, 0), (1, 0), (3, 1)])
    assert_close(got, np.int32(expected))


def test_a_trap_outside_a_surface_names_the_pixel(device_on):
    where = r"out-of-bounds write in kernel 'move_plane' at textures.cu:41, .*'b', pixel \(3, 0\)"
    with pytest.raises(SanitizerFinding, match=where):
        move(device_on("llvm"), "plane", np.ones((2, 3), np.int32), [(0, 0)], [(3, 0)])


def test_what_makes_no_texture_is_refused(device_on):
    device = device_on("llvm")
    plane = device.image(np.zeros((2, 3), np.uint8))
    for attempt, message in [
        (plane.texture, "needs a sampler"),
        (lambda: plane.texture(Sampler(filter="linear")), "needs floats"),
        (lambda: plane.surface(cubemap=True), "square layers"),
        (lambda: read(device, "plane", plane, [0]), r"must be its \.texture"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            attempt()
