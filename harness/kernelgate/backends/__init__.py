"""The backends.

To add one, write a package here with two parts, and name it in `_PACKAGES`:

- `__init__.py` has `DESCRIPTORS`: its options, facts and default gates. pytest processes import
  it, so it must load no driver.
- The module that a descriptor's `driver` names has `connect(target) -> Connection`, and a class
  that meets `protocol.Driver`. Only device processes import it. If it has `connect_warily`, that
  is used after `connect` has crashed or hung.

For `kernelgate repro`, add `export.py` and `standalone.py` beside the driver; see `exporting.py`.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module

from kernelgate.config.model import Descriptor

_PACKAGES = ("llvm", "opencl", "cuda")


@cache
def descriptors() -> Mapping[str, Descriptor]:
    """Every backend, by name."""
    packages = [import_module(f"{__name__}.{name}") for name in _PACKAGES]
    return {each.name: each for package in packages for each in package.DESCRIPTORS}
