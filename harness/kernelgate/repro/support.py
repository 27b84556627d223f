"""The code that a repro folder carries, so that it runs where Kernelgate is not installed."""

import shutil
from importlib.metadata import Distribution, entry_points
from importlib.util import find_spec
from pathlib import Path

import kernelgate
from kernelgate.backends import ENTRY_POINT_GROUP
from kernelgate.config.model import Descriptor

#: What `replay.py` and the device process import, whatever the backend.
LIBRARIES = ("numpy", "platformdirs")
#: The layers below `replay.py`. They are copied whole, so no list of a driver's files is kept.
_LAYERS = ("numerics", "device", "backends", "toolchain", "config")
_HARNESS = Path(kernelgate.__file__).parent


def copy_harness(support: Path) -> None:
    modules = [*_HARNESS.glob("*.py"), _HARNESS / "repro/__init__.py", _HARNESS / "repro/replay.py"]
    for path in (*modules, *(_HARNESS / layer for layer in _LAYERS)):
        _copy(path, support / path.relative_to(_HARNESS.parent))


def copy_plugin(descriptor: Descriptor, support: Path) -> Distribution | None:
    """Copy a backend of another package, with its entry point, and return that package."""
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        offered = getattr(loaded := entry.load(), "DESCRIPTORS", loaded)
        if descriptor in (offered if isinstance(offered, tuple | list) else [offered]):
            break
    else:
        return None
    assert entry.dist
    modules = (entry.module, descriptor.driver, descriptor.options.__module__)
    for name in {module.partition(".")[0] for module in modules} - {"kernelgate"}:
        # It is found and not imported, since only a device process may load a driver.
        spec = find_spec(name)
        assert spec
        for path in map(Path, spec.submodule_search_locations or [str(spec.origin)]):
            _copy(path, support / (name if path.is_dir() else path.name))
    # Under the package's own name, this hides an installed copy, which would else clash with it.
    name, version = entry.dist.name, entry.dist.version
    info = support / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(f"[{entry.group}]\n{entry.name} = {entry.value}\n")
    return entry.dist


def _copy(path: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        private = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(path, copy, ignore=private, dirs_exist_ok=True)
    else:
        shutil.copyfile(path, copy)
