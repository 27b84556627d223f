"""Texture objects, against the formulas in "Texture Fetching" of CUDA's programming guide."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, LaunchError, assert_close
from kernelgate.testing import GROUP, Values, cases, random_values

pytestmark = [
    pytest.mark.feature("images"),
    pytest.mark.only_on("cuda", reason="it calls CUDA's driver API"),
]

SOURCE = Path(__file__).with_name("textures.cu")
BLOCKS = 16
COUNT = BLOCKS * GROUP
#: Powers of two, so that normalised coordinates are exact.
HEIGHT, WIDTH = 4, 8


def checked(answer: tuple[Any, ...]) -> Any:
    """`cuda.bindings` returns a status before each result."""
    status, *results = answer
    if status:
        raise LaunchError(f"a texture call failed with {status.name}")
    return results[0] if results else None


def read_through_texture(native: Any, kernel: Any, resource: Any, rules: Any, *args: int) -> None:
    from cuda.bindings import driver as cu

    texture = checked(cu.cuTexObjectCreate(resource, rules, None))
    try:
        kernel(np.uint64(int(texture)), *args, block=(GROUP, 1, 1), grid=(BLOCKS, 1))
        native.context.synchronize()
    finally:
        cu.cuTexObjectDestroy(texture)


def sample_on_device(
    native: Any, program: Any, texels: int, addressing: str, filtering: str, *args: int
) -> None:
    from cuda.bindings import driver as cu

    layout = cu.CUDA_ARRAY_DESCRIPTOR()
    layout.Width, layout.Height, layout.NumChannels = WIDTH, HEIGHT, 1
    layout.Format = cu.CUarray_format.CU_AD_FORMAT_FLOAT
    array = checked(cu.cuArrayCreate(layout))
    try:
        copy = cu.CUDA_MEMCPY2D()
        copy.srcMemoryType, copy.srcDevice = cu.CUmemorytype.CU_MEMORYTYPE_DEVICE, int(texels)
        copy.dstMemoryType, copy.dstArray = cu.CUmemorytype.CU_MEMORYTYPE_ARRAY, array
        copy.srcPitch, copy.WidthInBytes, copy.Height = 4 * WIDTH, 4 * WIDTH, HEIGHT
        checked(cu.cuMemcpy2DUnaligned(copy))

        resource = cu.CUDA_RESOURCE_DESC()
        resource.resType = cu.CUresourcetype.CU_RESOURCE_TYPE_ARRAY
        resource.res.array.hArray = array
        rules = cu.CUDA_TEXTURE_DESC()
        mode = getattr(cu.CUaddress_mode, f"CU_TR_ADDRESS_MODE_{addressing.upper()}")
        rules.addressMode = [mode] * 3
        rules.filterMode = getattr(cu.CUfilter_mode, f"CU_TR_FILTER_MODE_{filtering.upper()}")
        rules.flags = cu.CU_TRSF_NORMALIZED_COORDINATES
        read_through_texture(native, program.function("sample"), resource, rules, *args)
    finally:
        cu.cuArrayDestroy(array)


def weights(places: Values, size: int, addressing: str, filtering: str) -> Values:
    """For each place along one axis, in texels, how much each texel counts."""
    start = places - 0.5 if filtering == "linear" else np.floor(places)
    index = np.floor(start)[:, None] + [0, 1]
    shares = 1 - abs(index - start[:, None])
    texel = {
        "wrap": index % size,
        "clamp": index.clip(0, size - 1),
        "mirror": np.minimum(index % (2 * size), (-1 - index) % (2 * size)),
        "border": index,  # One outside matches no texel, and the border is zero.
    }[addressing]
    return np.asarray((shares[..., None] * (texel[..., None] == np.arange(size))).sum(1))


@cases(addressing=["wrap", "clamp", "mirror", "border"], filtering=["point", "linear"])
def test_a_2d_texture_is_sampled_by_its_modes(
    device: Device, rng: np.random.Generator, addressing: str, filtering: str
) -> None:
    program = device.build(SOURCE)
    # Odd eighths of a texel lie on no edge, and fit the filter's 8-bit weights. With small whole
    # texels, every result is then exact.
    texels = rng.permutation(HEIGHT * WIDTH).reshape(HEIGHT, WIDTH).astype(np.float32) + 1
    x, y = (rng.integers(-5 * size, 9 * size, COUNT) / 4 + 1 / 8 for size in (WIDTH, HEIGHT))
    places = device.array(np.stack([x / WIDTH, y / HEIGHT], axis=1), np.float32)
    out = device.empty(COUNT, np.float32)
    device.call(sample_on_device, program, device.array(texels), addressing, filtering, places, out)
    across = weights(x, WIDTH, addressing, filtering)
    down = weights(y, HEIGHT, addressing, filtering)
    assert_close(out.get(), (down @ texels * across).sum(1), ulp=0)


def test_a_texture_over_a_buffer_gives_its_four_channels(
    device: Device, rng: np.random.Generator
) -> None:
    def run(native: Any, program: Any, texels: int, nbytes: int, *args: int) -> None:
        from cuda.bindings import driver as cu

        resource = cu.CUDA_RESOURCE_DESC()
        resource.resType = cu.CUresourcetype.CU_RESOURCE_TYPE_LINEAR
        linear = resource.res.linear
        linear.devPtr, linear.sizeInBytes, linear.numChannels = int(texels), nbytes, 4
        linear.format = cu.CUarray_format.CU_AD_FORMAT_UNSIGNED_INT8
        rules = cu.CUDA_TEXTURE_DESC()
        rules.flags = cu.CU_TRSF_READ_AS_INTEGER
        read_through_texture(native, program.function("fetch"), resource, rules, *args)

    program = device.build(SOURCE)
    texels = random_values(rng, np.uint8, 1009, 4)
    places = rng.permutation(COUNT).astype(np.int32) % len(texels)
    out = device.empty((COUNT, 4), np.uint8)
    device.call(run, program, device.array(texels), texels.nbytes, device.array(places), out)
    assert_close(out.get(), texels[places])
