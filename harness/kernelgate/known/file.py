"""Files of known failures become `KnownFailure`s."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from kernelgate.config import limits
from kernelgate.config.bundled import CONFIGS
from kernelgate.config.document import Document
from kernelgate.config.schema import check_version
from kernelgate.config.spelling import find, garbled, name_key, suggest
from kernelgate.known.entry import DeviceFilter, Exclusion, KnownFailure, VersionRange
from kernelgate.known.fails import is_fails_file, read_fails
from kernelgate.known.patterns import BraceBudget, Pattern
from kernelgate.known.schema import EntrySection, ExceptSection, KnownFile

BUNDLED = CONFIGS / "known"


def load_known(
    paths: Iterable[Path],
    *,
    bundled: bool,
    cwd: Path,
    backends: Collection[str],
    targets: Collection[str],
) -> tuple[KnownFailure, ...]:
    """The user's entries and then the bundled ones. A file that is named twice counts once."""
    shipped = sorted(BUNDLED.glob("*.yaml")) if bundled else []
    files = {os.path.realpath(path): path for path in (*paths, *shipped)}
    entries: list[KnownFailure] = []
    for path in files.values():
        # The same on every machine, so that shards agree on what an entry is called.
        base = CONFIGS.parent if path in shipped else cwd
        name = path.relative_to(base) if path.is_relative_to(base) else path
        if path not in shipped and is_fails_file(path):
            entries += read_fails(path, str(name))
            continue
        document, sections = read_known(path)
        for index, section in enumerate(sections):
            # A bundled entry names a bundled target, whatever the user's are called.
            _check_names(document, index, section, backends, () if path in shipped else targets)
            origin = f"{name}:{document.line(('known', index))}"
            entries.append(to_entry(section, origin, bundled=path in shipped))
    return tuple(entries)


def read_known(path: Path) -> tuple[Document, list[EntrySection]]:
    document = Document(path, megabytes=limits.KNOWN_MEGABYTES, may_be_empty=True)
    if isinstance(document.data, list):
        raise document.error((), "put the line 'known:' above the list of entries")
    check_version(document)
    sections = [] if document.data is None else document.validate(KnownFile).known
    _check_braces(document, sections)
    return document, sections


def to_entry(section: EntrySection, origin: str, *, bundled: bool = False) -> KnownFailure:
    return KnownFailure(
        patterns=(*map(Pattern.exact, section.case), *map(Pattern.parse, section.pattern)),
        statuses=tuple(section.status),
        reason=section.reason.strip(),
        origin=origin,
        scope=DeviceFilter(
            targets=tuple(map(name_key, section.target)),
            backends=tuple(map(name_key, section.backend)),
            platforms=tuple(section.platform),
            devices=tuple(section.device),
            drivers=tuple(section.driver),
            versions=tuple(map(VersionRange.parse, section.driver_version)),
        ),
        excluded=tuple(sorted(one for each in section.excluded for one in _exclusions(each))),
        link=section.link.strip(),
        message=section.message,
        kinds=tuple(section.kind),
        symptom=" ".join(section.symptom.split()),
        worst_error=section.worst_error,
        wrong_elements=section.wrong_elements,
        intermittent=section.intermittent,
        bundled=bundled,
    )


def _exclusions(section: ExceptSection) -> list[Exclusion]:
    pattern = Pattern.exact(section.case) if section.case else Pattern.parse(section.pattern or "")
    target = name_key(section.target)
    return [Exclusion(case_id, target, section.driver) for (case_id,) in pattern.alternatives]


def _check_braces(document: Document, sections: Iterable[EntrySection]) -> None:
    budget = BraceBudget()
    for index, section in enumerate(sections):
        try:
            for text in (*section.pattern, *(each.pattern or "" for each in section.excluded)):
                budget.spend(text)
        except ValueError as error:
            raise document.error(("known", index), str(error)) from None


def _check_names(
    document: Document,
    index: int,
    section: EntrySection,
    backends: Collection[str],
    targets: Collection[str],
) -> None:
    for word in section.backend:
        if not find(word, backends):
            message = f"unknown backend {word!r}{suggest(word, backends)}"
            raise document.error(("known", index, "backend"), message)
    for word in section.target:
        # A file may serve several configs, so only a slip of the fingers is refused.
        numbered = any(map(str.isdigit, word))  # sm-68 is no slip for sm-86.
        if not (numbered or find(word, targets)) and (meant := garbled(word, targets)):
            message = f"unknown target {word!r}; did you mean {meant!r}?"
            raise document.error(("known", index, "target"), message)
