"""A system's ids without its device's name, so that runs on two machines can be compared."""

import re

from kernelgate.results.model import DeviceRecord

#: As PyOpenCL prints a device or a platform.
_PYOPENCL = re.compile(r"<pyopencl\.(Device|Platform) '.*?'>")


def without_device(case_id: str, device: DeviceRecord | None) -> str:
    """A file's path stays as it is. gtest allows only letters, digits and `_` in a name."""
    file, separator, test = case_id.partition("::")
    test = _PYOPENCL.sub(r"<pyopencl.\1>", test)
    # One word, such as `cpu`, may well mean something else in an id.
    if device and len(words := re.findall(r"[^\W_]+", device.name)) > 1:
        name = r"[\W_]{0,4}".join(words) + r"\)?" * device.name.endswith(")")
        test = re.sub(rf"(?<![^\W_]){name}(?![^\W_])", "DEVICE", test)
    return file + separator + test
