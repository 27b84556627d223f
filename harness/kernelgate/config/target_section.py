"""One item of a config's `targets` becomes a `Target`, still without its gates."""

import dataclasses
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from kernelgate.config import limits
from kernelgate.config.document import Document, Location, unknown_key
from kernelgate.config.gates import read_conditions
from kernelgate.config.grammar import parse_condition
from kernelgate.config.model import Descriptor, Mode, Prelude, Target
from kernelgate.config.schema import SAFE_NAME, SAFE_NAME_RULE, TargetSection, comma_separated
from kernelgate.config.spelling import find, name_key, nearest, suggest
from kernelgate.config.textfile import read_kernel
from kernelgate.errors import ArgumentError, ConfigError

_NAMING_KEYS = frozenset({"name", "backend"})


@dataclasses.dataclass(frozen=True)
class TargetReader:
    document: Document
    descriptors: Mapping[str, Descriptor]
    gate_names: Collection[str]
    timeout: float
    #: Where relative paths start.
    folder: Path

    def read(self, section: TargetSection, at: Location) -> Target:
        descriptor = self._descriptor(section, at)
        name = section.name or descriptor.name
        if section.requires is None:
            requires = tuple(parse_condition(text, descriptor) for text in descriptor.requires)
        else:
            where = (*at, "requires")
            requires = read_conditions(self.document, section.requires, where, descriptor)
        wrapper = [self._path(word, (*at, "wrapper")) for word in section.wrapper[:1]]
        target = Target(
            name=find(name, [descriptor.name]) or name,
            backend=descriptor.name,
            options=self._options(section.model_extra or {}, descriptor, at),
            optional=section.optional,
            fallback=section.fallback,
            requires=requires,
            expects=self._expects(section.expects, at),
            build_options=tuple(section.build_options),
            env=dict(section.env),
            wrapper=(*wrapper, *section.wrapper[1:]),
            timeout=section.timeout or self.timeout,
            workers=section.workers,
            compile_only=self._compile_only(section, descriptor, at),
            sanitize=section.sanitize,
            prelude=self._prelude(section.prelude, (*at, "prelude")),
            limits=section.limits.model_dump(exclude_none=True) if section.limits else {},
        )
        try:
            if descriptor.check:
                descriptor.check(target)
        except (ValueError, ArgumentError) as error:
            raise self.document.error(at, str(error)) from None
        return target

    def read_all(self, section: TargetSection, at: Location) -> list[Target]:
        """`arch: [sm_75, sm_90]` makes NAME-sm_75 and NAME-sm_90."""
        target = self.read(section, at)
        descriptor = self.descriptors[target.backend]
        by_tool = descriptor.split_sanitized_on if target.sanitize else ""
        key = by_tool or descriptor.split_on
        written = (section.model_extra or {}).get(key)
        if written is None and not by_tool:
            return [target]
        values = getattr(target.options, key)
        if not values:
            raise self.document.error((*at, key), f"{key!r} is empty; give at least one")
        if section.name and len(values) == 1 and not isinstance(written, list):
            return [target]
        parts = []
        for value in values:
            if not SAFE_NAME.fullmatch(name := f"{target.name}-{value}"):
                message = f"{value!r} cannot be part of a target's name: {SAFE_NAME_RULE}"
                raise self.document.error((*at, key), message)
            options = dataclasses.replace(target.options, **{key: (value,)})
            parts.append(dataclasses.replace(target, name=name, options=options))
        return parts

    def _compile_only(self, section: TargetSection, descriptor: Descriptor, at: Location) -> bool:
        runs = Mode.RUN in descriptor.modes
        compile_only = not runs if section.compile_only is None else section.compile_only
        if not (compile_only or runs):
            message = f"{descriptor.name} can only compile; it cannot run kernels"
            raise self.document.error((*at, Mode.COMPILE), message)
        if compile_only and section.sanitize:
            message = "a compile-only target runs no kernel, so there is nothing to sanitize"
            raise self.document.error((*at, Mode.SANITIZE), message)
        for mode, wanted in ((Mode.COMPILE, compile_only), (Mode.SANITIZE, section.sanitize)):
            if wanted and mode not in descriptor.modes:
                able = ", ".join(n for n, each in self.descriptors.items() if mode in each.modes)
                message = f"{descriptor.name} has no '{mode}'; it is for {able}"
                raise self.document.error((*at, mode), message)
        return compile_only

    def _prelude(self, written: str | None, at: Location) -> Prelude | None:
        """`written` is a path from the config, or else the header itself."""
        if written is None:
            return None
        if "\n" in written.strip() or written.lstrip().startswith("#"):
            return Prelude(written)
        path = self.folder / os.path.expanduser(written.strip())  # noqa: PTH111
        if not os.path.isfile(path):  # noqa: PTH113
            hint = "; a header's text needs several lines, or '#' first" * (";" in written)
            raise self.document.error(at, f"the prelude {path} is not a file{hint}")
        try:
            return Prelude(read_kernel(path, limits.PRELUDE_MEGABYTES), path)
        except OSError as error:
            raise self.document.error(at, f"{path}: {error.strerror}") from None

    def _descriptor(self, section: TargetSection, at: Location) -> Descriptor:
        word = section.backend or section.name
        if word and (backend := find(word, self.descriptors)):
            return self.descriptors[backend]
        if not section.backend:
            for key in section.model_extra or {}:
                if named := find(key, self.descriptors):
                    raise self.document.error(at, f"write '- name: {named}', with its keys below")
                if nearest(key, _NAMING_KEYS, 0.7):
                    raise self.document.error((*at, key), unknown_key(key, _NAMING_KEYS))
        if not word:
            raise self.document.error(at, "a target needs a 'name' or a 'backend'")
        hint = suggest(word, self.descriptors)
        if section.backend:
            raise self.document.error((*at, "backend"), f"unknown backend {word!r}{hint}")
        message = f"the target {word!r} is not a backend's name, and has no 'backend' key{hint}"
        raise self.document.error((*at, "name"), message)

    def _expects(self, words: list[str], at: Location) -> tuple[str, ...]:
        for index, word in enumerate(words):
            if name_key(word) not in self.gate_names:
                message = f"unknown gate {word!r}{suggest(word, self.gate_names)}"
                raise self.document.error((*at, "expects", index), message)
        return tuple(dict.fromkeys(map(name_key, words)))

    def _options(self, written: Mapping[str, Any], descriptor: Descriptor, at: Location) -> Any:
        fields = {field.name: field for field in dataclasses.fields(descriptor.options)}
        types = get_type_hints(descriptor.options, include_extras=True)
        values = {}
        for key, value in written.items():
            if key not in fields:
                raise self.document.error((*at, key), self._not_a_key(key, descriptor))
            if value is None:
                continue
            if get_origin(types[key]) is tuple:
                # Blank text is a lost value. As an empty list, it would turn every check off.
                blank = isinstance(value, str) and not comma_separated(value)
                if blank and fields[key].default:
                    message = f"{key!r} is empty; give at least one, or leave the key out"
                    raise self.document.error((*at, key), message)
                value = comma_separated(value)
            adapter = TypeAdapter[Any](types[key], config=ConfigDict(coerce_numbers_to_str=True))
            value = self.document.validate_part(adapter, value, (*at, key))
            if (metadata := fields[key].metadata).get("path"):
                value = self._path(value, (*at, key), expanded=bool(metadata.get("variables")))
            values[key] = value
        try:
            return descriptor.options(**values)
        except (ValueError, ConfigError) as error:
            raise self.document.error(at, str(error)) from None

    def _not_a_key(self, key: str, descriptor: Descriptor) -> str:
        if owners := [name for name, each in self.descriptors.items() if key in _own_keys(each)]:
            return f"{descriptor.name} has no key {key!r}; it is for {', '.join(owners)}"
        return unknown_key(key, frozenset([*TargetSection.model_fields, *_own_keys(descriptor)]))

    def _path(self, word: str, at: Location, *, expanded: bool = False) -> str:
        """As in a shell, a word without a slash is left to be found on PATH.

        `expanded` says that the backend fills in `${NAME}`, on the machine that has the device.
        """
        if expanded and (bare := re.match(r"\$(\w+)", word)):
            raise self.document.error(at, f"write ${{{bare[1]}}}, not {bare[0]}")
        if not expanded and re.search(r"^\$\w|\$\{", word):
            message = f"{at[-1]!r} takes no variables; write the path, or a name to find on PATH"
            raise self.document.error(at, message)
        if word.startswith("${"):
            return word
        # Path.expanduser raises for an unknown user.
        return str(self.folder / os.path.expanduser(word)) if "/" in word else word  # noqa: PTH111


def _own_keys(descriptor: Descriptor) -> list[str]:
    return [field.name for field in dataclasses.fields(descriptor.options)]
