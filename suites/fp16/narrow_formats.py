"""The float formats that numpy lacks, from their definitions."""

from dataclasses import dataclass

import numpy as np

from kernelgate.testing import Values


@dataclass(frozen=True)
class Format:
    name: str
    exponent_bits: int
    fraction_bits: int
    #: Without infinities, the top exponent holds numbers too, and only all ones is a NaN.
    infinities: bool = True

    def __str__(self) -> str:
        return self.name

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    def values(self) -> Values:
        """What each bit pattern stands for, as float32."""
        codes = np.arange(1 << self.exponent_bits + self.fraction_bits)
        one = 1 << self.fraction_bits
        exponent, fraction = np.divmod(codes, one)
        scale = np.maximum(exponent, 1) - self.bias - self.fraction_bits
        sizes = (fraction + one * (exponent > 0)) * 2.0**scale
        if self.infinities:
            sizes[-one:] = [np.inf, *[np.nan] * (one - 1)]
        else:
            sizes[-1] = np.nan
        return np.concatenate([sizes, -sizes]).astype(np.float32)

    def round(self, exact: Values, *, saturate: bool = False) -> Values:
        """To the nearest value, ties to even, as float32."""
        exact = exact.astype(np.float64)
        exponent = np.maximum(np.frexp(exact)[1] - 1, 1 - self.bias)
        step = 2.0 ** (exponent - self.fraction_bits)
        rounded = np.rint(exact / step) * step
        values = self.values()
        largest = values[np.isfinite(values)].max()
        beyond = np.copysign(largest if saturate else np.inf, exact)
        return np.where(abs(rounded) > largest, beyond, rounded).astype(np.float32)

    def hard_to_round(self) -> Values:
        """Every value, every tie (that with overflow too), and the float32 on each side of one."""
        values = self.values()
        sizes = np.unique(abs(values[np.isfinite(values)])).astype(np.float64)
        gaps = np.diff(sizes)
        ties = (sizes + np.append(gaps, gaps[-1]) / 2).astype(np.float32)
        near = [np.nextafter(ties, np.float32(side)) for side in (0, np.inf)]
        positive = np.concatenate([sizes, ties, *near, [np.finfo(np.float32).max, np.inf, np.nan]])
        return np.concatenate([positive, -positive]).astype(np.float32)


BF16 = Format("bf16", 8, 7)
E4M3 = Format("e4m3", 4, 3, infinities=False)
E5M2 = Format("e5m2", 5, 2)


def bf16_bits(values: Values) -> Values:
    """The patterns of numbers that bf16 holds exactly: the upper halves of their float32."""
    return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
