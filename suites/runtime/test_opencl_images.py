"""Kernels read, sample and write images as the specification's formulas say."""

import math
from dataclasses import replace
from itertools import product, starmap
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Array, Device, Image, Mismatch, Program, Version, assert_close
from kernelgate.testing import Values, full, parametrize
from kernelgate.testing.relaxed import tamed

from .opencl_image_formats import ORDERS, TYPES, Format
from .opencl_image_sampling import Kind, Sampler, random_points, sample

pytestmark = pytest.mark.gate("images")

SOURCE = Path(__file__).with_name("opencl_images.cl")

# All extents differ and none is a power of two, so a swapped axis or a masked index shows.
PLANE = Kind("2d", (13, 7))
SAMPLED_KINDS = (
    PLANE,
    Kind("1d", (67,)),
    Kind("3d", (7, 5, 3)),
    Kind("1d_array", (13, 5)),
    Kind("2d_array", (7, 5, 3)),
)
KINDS = (*SAMPLED_KINDS, *full(Kind("1d_buffer", (67,))))

FORMATS = [each for each in starmap(Format, product(ORDERS, TYPES)) if each.is_legal]
FLOATS, BYTES = Format("RGBA", "FLOAT"), Format("RGBA", "UNORM_INT8")
#: Each of read_image's forms, and each border colour.
SAMPLED_FORMATS = (
    BYTES,
    Format("RGBA", "SIGNED_INT16"),
    Format("RGBA", "UNSIGNED_INT8"),
    Format("BGRA", "UNORM_INT8"),
    Format("R", "FLOAT"),
)
QUERIED_FORMATS = (Format("RGBA", "SIGNED_INT16"), Format("BGRA", "UNORM_INT8"))
MODES = product(
    ("unnormalised", "normalised", "integer"),
    ("NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"),
    ("NEAREST", "LINEAR"),
)
SAMPLERS = [each for each in starmap(Sampler, MODES) if each.is_legal]
TO_BORDER = Sampler("unnormalised", "CLAMP", "NEAREST")
TO_EDGE = Sampler("unnormalised", "CLAMP_TO_EDGE", "NEAREST")
QUICK_SAMPLERS = (
    TO_BORDER,
    Sampler("unnormalised", "CLAMP_TO_EDGE", "LINEAR"),
    Sampler("normalised", "REPEAT", "LINEAR"),
    Sampler("normalised", "MIRRORED_REPEAT", "NEAREST"),
)


def format_cases(
    quick_in_any_kind: tuple[Format, ...], gates_3d: tuple[str, ...] = ()
) -> pytest.MarkDecorator:
    """Every format in 2D, and one of each form and size in the other kinds."""
    rows = []
    for layout in FORMATS:
        quick = layout.order == "RGBA" or layout.type == "UNORM_INT8"
        quick |= layout.order == "R" and layout.type.endswith(("32", "FLOAT"))
        features = ("half_storage",) if layout.type == "HALF_FLOAT" else ()
        rows.append((PLANE, replace(layout, level="quick" if quick else "full", features=features)))
    for kind, layout in product(KINDS[1:], (FLOATS, *SAMPLED_FORMATS)):
        level = "quick" if layout in quick_in_any_kind else "full"
        gates = gates_3d if kind.name == "3d" else ()
        rows.append((kind, replace(layout, level=level, gates=gates)))
    return parametrize(["kind", "layout"], rows)


def sampler_cases() -> pytest.MarkDecorator:
    """Every sampler on floats in every kind; the other formats in 2D, and at every border."""
    rows = []
    for kind, layout, sampler in product(SAMPLED_KINDS, (FLOATS, *SAMPLED_FORMATS), SAMPLERS):
        if layout == FLOATS:
            quick = kind == PLANE or sampler in QUICK_SAMPLERS
        elif sampler == TO_BORDER or (
            kind == PLANE and (layout.form == "f" or sampler.filter == "NEAREST")
        ):
            quick = kind == PLANE and sampler == TO_BORDER
        else:
            continue
        rows.append((kind, layout, sampler if quick else replace(sampler, level="full")))
    return parametrize(["kind", "layout", "sampler"], rows)


def query_cases() -> pytest.MarkDecorator:
    rows = [(kind, "READ_ONLY") for kind in KINDS]
    for kind in full(*KINDS):
        rows.append((replace(kind, gates=("image3d_writes",) * (kind.axes == 3)), "WRITE_ONLY"))
    return parametrize(["kind", "access"], rows)


def is_writable(device: Device, kind: Kind) -> bool:
    return kind.name != "3d" or "cl_khr_3d_image_writes" in device.features


def build_for(device: Device, kind: Kind) -> Program:
    defines = {
        "IMAGE": f"image{kind}_t",
        "LANES": ("x", "xy", "xyzw")[len(kind.extents) - 1],
        "TAKES_SAMPLER": int(kind.name != "1d_buffer"),
        "WRITABLE": int(is_writable(device, kind)),
        **{f"IF_{x.upper()}(x)": "x" if x in kind.name else 0 for x in ("2d", "3d", "array")},
    }
    return device.build(SOURCE, defines)


def listing(native: Any, kind: str, codes: tuple[int, int], access: str) -> tuple[bool, bool]:
    """Whether an OpenCL device lists the format, and whether it has the full profile."""
    import pyopencl as cl

    flags, kind = getattr(cl.mem_flags, access), getattr(cl.mem_object_type, kind)
    listed = cl.get_supported_image_formats(native.context, flags, kind)
    found = any((each.channel_order, each.channel_data_type) == codes for each in listed)
    return found, native.device.profile == "FULL_PROFILE"


def supported_image(
    device: Device, kind: Kind, layout: Format, access: str, texels: Values
) -> Image:
    """Without its format the case fails if the specification requires it, and else is skipped."""
    image = device.image(
        texels.reshape(*kind.extents[::-1], -1),
        dimensions=kind.axes,
        layered=len(kind.extents) > kind.axes,
        channel_order=layout.order,
        channel_type=layout.type,
    )
    version = device.facts.get("opencl")
    if not isinstance(version, Version):  # Where images are plain memory, every format works.
        return image
    name = f"IMAGE{kind.name.upper()}"
    codes = int(image.layout.channel_order), int(image.layout.channel_type)
    listed, full_profile = device.call(listing, name, codes, access)
    if not listed:
        lack = f"the device lists no CL_{layout.order}, CL_{layout.type} for a {access} {name}"
        if layout.is_required(version, full_profile):
            raise Mismatch(f"{lack}, which OpenCL {version} requires")
        pytest.skip(f"{lack}, which OpenCL {version} does not require")
    return image


def launch(program: Program, kernel: str, *arguments: object, count: int) -> None:
    program[kernel](*arguments, count, global_size=count)


def four_wide(device: Device, points: Values, dtype: type | None = None) -> Array:
    return device.array(np.pad(points, ((0, 0), (0, 4 - points.shape[1]))), dtype)


@query_cases()
def test_queries_describe_the_image(
    device: Device, rng: np.random.Generator, kind: Kind, access: str
) -> None:
    program = build_for(device, kind)
    width, height, depth = (*kind.extents[: kind.axes], 0, 0)[:3]
    (layers,) = kind.extents[kind.axes :] or (0,)
    dim = [width, height, depth, 0] if height else [0] * 4
    what = "width, height, depth, array size, channel order, channel type and dim"
    for number, layout in enumerate(QUERIED_FORMATS):
        texels = layout.random_texels(rng, math.prod(kind.extents))
        image, out = supported_image(device, kind, layout, access, texels), device.empty(10, "i4")
        launch(program, f"describe_{access}", image, out, count=1)
        expected = np.array([width, height, depth, layers, number, number, *dim], np.int32)
        assert_close(out.get(), expected, what=what)


@format_cases(quick_in_any_kind=(BYTES,))
def test_reading_converts_each_texel(
    device: Device, rng: np.random.Generator, kind: Kind, layout: Format
) -> None:
    program, count = build_for(device, kind), math.prod(kind.extents)
    texels = tamed(device, layout.random_texels(rng, count))
    image = supported_image(device, kind, layout, "READ_ONLY", texels)
    points, out = (
        four_wide(device, kind.texels(), np.int32),
        device.empty((count, 4), layout.color_dtype),
    )
    launch(program, f"fetch_{layout.form}", image, points, out, count=count)
    layout.check_read(out.get(), layout.colors(texels))
    if kind != PLANE:
        return
    # Each overload may have a conversion of its own, and few formats meet every sampler.
    centres = four_wide(device, kind.texels() + 0.5, np.float32)
    for name, at in (("sample_whole", points), ("sample", centres)):
        out, nearest = device.empty(out.shape, out.dtype), TO_EDGE.argument
        launch(program, f"{name}_{layout.form}", image, nearest, at, out, count=count)
        layout.check_read(out.get(), layout.colors(texels))


@format_cases(quick_in_any_kind=(BYTES,), gates_3d=("image3d_writes",))
def test_writing_converts_each_color_and_spares_other_texels(
    device: Device, rng: np.random.Generator, kind: Kind, layout: Format
) -> None:
    program, count = build_for(device, kind), math.prod(kind.extents)
    before = layout.random_texels(rng, count)
    image = supported_image(device, kind, layout, "WRITE_ONLY", before)
    spared, written = np.split(rng.permutation(count), [count // 8])
    colors = tamed(device, layout.random_colors(rng, written.size))
    arguments = four_wide(device, kind.texels()[written], np.int32), device.array(colors)
    launch(program, f"store_{layout.form}", image, *arguments, count=written.size)
    after = image.get().reshape(before.shape)
    assert_close(after[spared], before[spared], what="texels that were not written")
    layout.check_written(after[written], colors)


@sampler_cases()
def test_sampling_follows_the_formulas(
    device: Device, rng: np.random.Generator, kind: Kind, layout: Format, sampler: Sampler
) -> None:
    program, count = build_for(device, kind), 509
    shape = math.prod(kind.extents), len(layout.channels)
    if layout.dtype.kind == "f":  # Filtering infinity or NaN is undefined.
        texels = rng.integers(-64, 64, shape, endpoint=True).astype(layout.dtype)
    else:
        texels = layout.random_texels(rng, shape[0])
    image = supported_image(device, kind, layout, "READ_ONLY", texels)
    points, out = (
        random_points(rng, kind, sampler, count),
        device.empty((count, 4), layout.color_dtype),
    )
    kernel = f"{'sample_whole' if sampler.coordinates == 'integer' else 'sample'}_{layout.form}"
    launch(program, kernel, image, sampler.argument, four_wide(device, points), out, count=count)

    colors, bound = layout.colors(texels), None
    if sampler.filter == "LINEAR":
        # OpenCL leaves the filter's precision open. This asks for what CUDA documents of texture
        # units: weights with 8 fractional bits. Those hold any product of three quarters, so whole
        # numbers at unnormalised points filter exactly. Else each corner's weight is off by 2**-8.
        exact = layout.dtype.kind == "f" and not sampler.is_normalised
        bound = np.zeros(4) if exact else 2**kind.axes * 2**-8 * abs(colors).max(0)
    layout.check_read(out.get(), sample(colors, layout.border, kind, sampler, points), bound)
