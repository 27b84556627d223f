"""The backends. docs/contributing.md says how to add one, here or in another distribution.

pytest processes import each one's `DESCRIPTORS`, so that import must load no driver. Only device
processes call a driver module's `connect`, or its `connect_isolated` after that crashed or hung.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from kernelgate.config.model import Descriptor
from kernelgate.errors import ConfigError

ENTRY_POINT_GROUP = "kernelgate.backends"
_PACKAGES = ("llvm", "opencl", "cuda", "hip", "sycl")


@cache
def descriptors() -> Mapping[str, Descriptor]:
    """Every backend, by name."""
    packages = [import_module(f"{__name__}.{name}") for name in _PACKAGES]
    found = {each.name: each for package in packages for each in package.DESCRIPTORS}
    for origin, descriptor in _installed():
        # A report must not call a stranger's backend "cuda".
        if found.setdefault(descriptor.name, descriptor) is not descriptor:
            raise ConfigError(f"{origin} adds a second backend named {descriptor.name!r}")
    return found


def _installed() -> Iterator[tuple[str, Descriptor]]:
    from importlib.metadata import entry_points  # Slow, and of no use to a device process.

    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        package = f" of the package {entry.dist.name}" if entry.dist else ""
        origin = f"the backend plugin {entry.value}{package}"
        try:
            loaded = entry.load()
        except Exception as error:  # It is someone else's code.
            cause = f"{type(error).__name__}: {error}"
            raise ConfigError(f"{origin} does not load ({cause}); mend or uninstall it") from None
        offered = getattr(loaded, "DESCRIPTORS", loaded)
        for each in offered if isinstance(offered, tuple | list) else [offered]:
            if not isinstance(each, Descriptor):
                raise ConfigError(f"{origin} must be a Descriptor, or a module with DESCRIPTORS")
            yield origin, each
