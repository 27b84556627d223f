"""Taking any array on the host, such as a PyTorch tensor, as a numpy array."""

import ctypes
from typing import Any

import numpy as np
import numpy.typing as npt

from kernelgate.errors import ArgumentError

#: DLPack's `kDLCPU`, and the pinned memory of CUDA and ROCm.
_ON_THE_HOST = (1, 3, 11)
_UNSIGNED = 1
#: The type codes that numpy lacks, each with its name in ml_dtypes.
_SMALL_FLOATS = {
    4: "bfloat16",
    7: "float8_e3m4",
    8: "float8_e4m3",
    9: "float8_e4m3b11fnuz",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
#: Of `dtype.code` in a `DLManagedTensor`: after the data's address, the device and the rank.
_CODE_OFFSET = 20

_contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def as_numpy(values: Any, dtype: npt.DTypeLike | None = None) -> npt.NDArray[Any]:
    """Like `np.asarray`. A tensor's gradient is left behind."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__dlpack__"):
        return np.asarray(values, dtype)
    try:
        if values.__dlpack_device__()[0] not in _ON_THE_HOST:
            return np.asarray(values, dtype)  # Some libraries copy it, and the others say how to.
        # PyTorch does not export a tensor that needs a gradient, or whose signs are yet to change.
        for step in ("detach", "resolve_conj", "resolve_neg"):
            values = getattr(values, step)() if hasattr(values, step) else values
        export = _Export(values.__dlpack__())
        array = np.from_dlpack(export)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        kind = type(values).__name__
        raise ArgumentError(
            f"this {kind} cannot be read as an array on the host: {error}"
        ) from None
    if export.small_float:
        import ml_dtypes

        array = array.view(getattr(ml_dtypes, export.small_float))
    return np.asarray(array, dtype)


class _Export:
    """Hands numpy a capsule, with a float that it would refuse relabelled as unsigned integers."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule
        code = ctypes.c_uint8.from_address(_contents(capsule, b"dltensor") + _CODE_OFFSET)
        self.small_float = _SMALL_FLOATS.get(code.value)
        if self.small_float:
            code.value = _UNSIGNED

    def __dlpack__(self, **_: object) -> Any:
        return self._capsule
