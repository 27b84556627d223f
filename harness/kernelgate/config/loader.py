"""A config file is found and read, and its targets are chosen. No hardware is consulted."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kernelgate.config.bundled import CONFIGS, DEFAULT_CONFIG, bundled_config_names
from kernelgate.config.document import Document
from kernelgate.config.gates import Gates
from kernelgate.config.model import Descriptor, Target
from kernelgate.config.schema import ConfigFile, check_version
from kernelgate.config.spelling import find, nearest, neighbours
from kernelgate.config.target_section import TargetReader
from kernelgate.config.targets import FLAG, TargetCatalog
from kernelgate.errors import ConfigError

_PROJECT_FILES = ("kernelgate.yaml", "kernelgate.yml")


@dataclass(frozen=True)
class LoadedConfig:
    document: Document
    file: ConfigFile
    #: How notes name the file.
    origin: str
    catalog: TargetCatalog
    #: What overrode what.
    notes: list[str]
    #: The chosen targets, each with its gates.
    targets: tuple[Target, ...]
    #: The file's other targets. A system may need one to be recorded on.
    unselected: tuple[Target, ...]
    gate_names: frozenset[str]
    digest: str


def load_config(
    path: Path | None,
    descriptors: Mapping[str, Descriptor],
    *,
    targets: Sequence[str] = (),
    environ: Mapping[str, str],
    cwd: Path,
    target_flag: str = FLAG,
) -> LoadedConfig:
    """`targets` is the flag, which beats `environ`, which beats the file."""
    path = _locate(path, cwd.absolute())
    document = Document(path)
    check_version(document)
    config = document.validate(ConfigFile)
    origin = "the default config" if path == DEFAULT_CONFIG else path.name
    gates = Gates(document, config.gates, descriptors)
    reader = TargetReader(document, descriptors, gates.names, config.timeout, path.parent)
    catalog = TargetCatalog(config, reader, environ)
    chosen, notes = catalog.choose(targets, target_flag, origin)

    def gated(target: Target) -> Target:
        if target.unavailable:
            return target
        backend = descriptors[target.backend]
        return replace(target, gates=gates.for_backend(backend, target.expects, target.sanitize))

    def gated_if_possible(target: Target) -> Target:
        """A gate needs no entry for a backend that is not selected."""
        try:
            return gated(target)
        except ConfigError:
            return target

    return LoadedConfig(
        document,
        config,
        origin,
        catalog,
        notes,
        targets=tuple(map(gated, chosen)),
        unselected=tuple(
            map(gated_if_possible, catalog.unselected([each.name for each in chosen]))
        ),
        gate_names=gates.names,
        digest=_digest(config, catalog.declared.values()),
    )


def _digest(config: ConfigFile, targets: Iterable[Target]) -> str:
    said = ascii(config.model_dump(exclude_defaults=True))
    preludes = "".join(ascii(each.prelude.text) for each in targets if each.prelude)
    return hashlib.sha256((said + preludes).encode()).hexdigest()[:16]


def _locate(path: Path | None, cwd: Path) -> Path:
    # os.path's tests say False where Path's raise; reading the file then names the cause.
    if path is None:
        found = [cwd / name for name in _PROJECT_FILES if os.path.lexists(cwd / name)]
        if len(found) > 1:
            raise ConfigError(f"{cwd} has both {' and '.join(_PROJECT_FILES)}; name or remove one")
        return found[0] if found else DEFAULT_CONFIG
    full, bundled = cwd / path, bundled_config_names()
    if not os.path.isfile(full) and (name := find(str(path), bundled)):  # noqa: PTH113
        return CONFIGS / f"{name}.yaml"
    if not os.path.lexists(full) and os.path.isdir(full.parent):  # noqa: PTH112
        beside = [str(path.with_name(name)) for name in neighbours(full, "*.y*ml")]
        if meant := nearest(str(path), [*beside, *bundled]):
            raise ConfigError(f"{full}: no such file; did you mean {meant!r}?")
    return full
