"""The window that convolution and pooling slide over an image. Pairs are (y, x)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kernelgate.testing import Values

Pair = tuple[int, int]

#: `Window` of window.h.
STRUCT = np.dtype(
    [(name, np.int32, 2) for name in ("image", "out", "size", "stride", "pad", "dilation")]
)


@dataclass(frozen=True)
class Window:
    size: Pair
    stride: Pair = (1, 1)
    pad: Pair = (0, 0)
    dilation: Pair = (1, 1)

    def out_shape(self, images: Values) -> Pair:
        padded = np.add(images.shape[-2:], np.multiply(self.pad, 2))
        height, width = (padded - self._span) // self.stride + 1
        return int(height), int(width)

    def as_struct(self, images: Values) -> np.void:
        shapes = images.shape[-2:], self.out_shape(images)
        fields = (*shapes, self.size, self.stride, self.pad, self.dilation)
        struct: np.void = np.array([fields], STRUCT)[0]
        return struct

    def patches(self, images: Values, padding: float = 0) -> Values:
        """What the window sees, by image, channel, output row, output column and tap."""
        margins = [(0, 0), (0, 0), *((pad, pad) for pad in self.pad)]
        padded = np.pad(images, margins, constant_values=padding)
        views = sliding_window_view(padded, self._span, axis=(2, 3))
        steps = [slice(None, None, step) for step in (*self.stride, *self.dilation)]
        seen: Values = views[:, :, *steps]
        return seen.reshape(*seen.shape[:4], self.size[0] * self.size[1])

    @property
    def _span(self) -> Pair:
        return (self.size[0] - 1) * self.dilation[0] + 1, (self.size[1] - 1) * self.dilation[1] + 1
