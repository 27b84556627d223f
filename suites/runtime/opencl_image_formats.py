"""Image formats, and OpenCL C's "Conversion Rules" between what they store and colours."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelgate import Version, assert_close
from kernelgate.testing import Choice, Values, random_values

TYPES = {
    "UNORM_INT8": np.uint8,
    "UNORM_INT16": np.uint16,
    "SNORM_INT8": np.int8,
    "SNORM_INT16": np.int16,
    "SIGNED_INT8": np.int8,
    "SIGNED_INT16": np.int16,
    "SIGNED_INT32": np.int32,
    "UNSIGNED_INT8": np.uint8,
    "UNSIGNED_INT16": np.uint16,
    "UNSIGNED_INT32": np.uint32,
    "HALF_FLOAT": np.float16,
    "FLOAT": np.float32,
}
#: For each channel in memory, the components of the colour that it gives.
ORDERS = {
    "RGBA": ("r", "g", "b", "a"),
    "BGRA": ("b", "g", "r", "a"),
    "ARGB": ("a", "r", "g", "b"),
    "R": ("r",),
    "A": ("a",),
    "RG": ("r", "g"),
    "RA": ("r", "a"),
    "INTENSITY": ("rgba",),
    "LUMINANCE": ("rgb",),
}


@dataclass(frozen=True)
class Format(Choice):
    order: str
    type: str

    def __str__(self) -> str:
        return f"{self.order}-{self.type}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(TYPES[self.type])

    @property
    def channels(self) -> list[list[int]]:
        return [["rgba".index(letter) for letter in each] for each in ORDERS[self.order]]

    @property
    def present(self) -> Values:
        """Which of a colour's components come from memory."""
        return np.isin(range(4), np.concatenate(self.channels))

    @property
    def is_normalised(self) -> bool:
        return "NORM" in self.type

    @property
    def form(self) -> str:
        """The suffix of the `read_image` and `write_image` that take it."""
        return {"SIGNED": "i", "UNSIGNED": "ui"}.get(self.type.split("_")[0], "f")

    @property
    def color_dtype(self) -> np.dtype[Any]:
        return np.dtype({"f": np.float32, "i": np.int32, "ui": np.uint32}[self.form])

    @property
    def is_legal(self) -> bool:
        if self.order in ("BGRA", "ARGB"):
            return self.dtype.itemsize == 1
        return self.form == "f" or self.order not in ("INTENSITY", "LUMINANCE")

    def is_required(self, version: Version, full_profile: bool) -> bool:
        """The API's "Minimum List of Supported Image Formats". It is longer in 2.x than in 3.0."""
        if full_profile and version.major == 2 and self.order in ("R", "RG", "RGBA"):
            return True
        if self.order == "BGRA":
            return full_profile and self.type == "UNORM_INT8"
        return self.order == "RGBA" and not self.type.startswith("SNORM")

    @property
    def border(self) -> Values:
        """Also what the missing components read as: zeros, with an alpha of 1 if none is stored."""
        return np.array([0, 0, 0, not self.present[3]], np.float64)

    def colors(self, texels: Values) -> Values:
        """The exact colours of texels, whose last axis holds the channels."""
        values = texels.astype(np.float64)
        if self.is_normalised:
            values = np.maximum(values / np.iinfo(self.dtype).max, -1)
        colors = np.tile(self.border, (*texels.shape[:-1], 1))
        for channel, components in enumerate(self.channels):
            colors[..., components] = values[..., [channel]]
        return colors

    def random_texels(self, rng: np.random.Generator, *shape: int) -> Values:
        """Values over the type's range, among them its ends and zero."""
        shape = (*shape, len(self.channels))
        if self.dtype.kind == "f":
            limits = np.finfo(self.dtype)
            edges = [0, -0.0, np.inf, -np.inf, np.nan, limits.max, limits.tiny]
            edges.append(limits.smallest_subnormal)
        else:
            whole = np.iinfo(self.dtype)
            edges = [0, 1, whole.min, whole.min + 1, whole.max - 1, whole.max]
        return _scatter(rng, random_values(rng, self.dtype, *shape), edges)

    def random_colors(self, rng: np.random.Generator, count: int) -> Values:
        """Colours to write, some of which the format must round or saturate."""
        if self.is_normalised:  # What becomes of infinity and NaN is left to the device.
            floats = rng.uniform(-1.25, 1.25, (count, 4)).astype(np.float32)
            return _scatter(rng, floats, [0, 1, -1, 0.5, 300, -300, 1e6])
        colors = random_values(rng, self.color_dtype, count, 4)
        if self.form == "f":
            return _scatter(rng, colors, [0, -0.0, np.inf, -np.inf, np.nan, 65504, 2**-14, 2**-20])
        colors >>= rng.integers(0, 32, colors.shape, colors.dtype)
        limits = np.iinfo(self.dtype)
        return _scatter(rng, colors, [0, limits.min, limits.max])

    def check_read(self, actual: Values, exact: Values, bound: Values | None = None) -> None:
        """`bound`, one for each component of a filtered colour, replaces the format's rule."""
        # The missing components come last, so that a known failure of theirs hides no other.
        for where, what in ((self.present, "stored"), (~self.present, "missing")):
            got, wanted, what = actual[:, where], exact[:, where], f"{what} components"
            if bound is not None:
                assert_close(got, wanted, bound=bound[where], signed_zero=False, what=what)
            elif self.is_normalised:  # 1.5 ULP, but -1, 0 and 1 are exact.
                assert_close(got, wanted, ulp=np.where(wanted % 1 == 0, 0, 1.5), what=what)
            elif self.form == "f":  # Float subnormals may be flushed; half ones are normal floats.
                assert_close(got, wanted, ulp=0, flush=True, what=what)
            else:
                assert_close(got, wanted.astype(self.color_dtype), what=what)

    def check_written(self, texels: Values, colors: Values) -> None:
        given = colors[:, [components[0] for components in self.channels]]
        if self.dtype.kind == "f":
            # To nearest even or towards zero, and subnormals may be flushed.
            nearest = given.astype(self.dtype)
            towards_zero = np.where(abs(nearest) > abs(given), np.nextafter(nearest, 0), nearest)
            wanted = np.where(texels == towards_zero, towards_zero, nearest)
            assert_close(texels, wanted, ulp=0, flush=True, what="texels")
            return
        limits = np.iinfo(self.dtype)
        if self.is_normalised:
            # Rounding may be approximate, within 0.6. The two lowest signed values both mean -1.
            lowest = max(limits.min, -limits.max)
            exact = np.clip(given.astype(np.float64) * limits.max, lowest, limits.max)
            stored = np.maximum(texels, lowest).astype(np.float64)
            assert_close(stored, exact, bound=0.6, signed_zero=False, what="texels")
        else:
            saturated = np.clip(given, limits.min, limits.max).astype(self.dtype)
            assert_close(texels, saturated, what="texels")


def _scatter(rng: np.random.Generator, values: Values, edges: list[Any]) -> Values:
    values.flat[rng.choice(values.size, len(edges), replace=False)] = edges
    return values
