"""What a case's evidence says of its kernels: where one failed, what ran, and what each needs."""

import re
from functools import cache
from pathlib import Path

from kernelgate.config.model import Target
from kernelgate.device.api import Evidence
from kernelgate.errors import DeviceCrash, LaunchError, SanitizerFinding
from kernelgate.results.coverage import FileCoverage, merge_coverage, project_root
from kernelgate.results.kernel_source import KernelSource, kernel_sources
from kernelgate.results.model import Case, KernelRecord, SourceLine
from kernelgate.run.coverage import Files
from kernelgate.run.plan import Matrix
from kernelgate.toolchain.source import Source

_PLACE = re.compile(r"\bat (?=([^:\n]{1,400}):(\d{1,9})\b)")


def place_of(error: BaseException, evidence: Evidence) -> SourceLine | None:
    """The line of a kernel's file at which a finding or a crash was seen."""
    if isinstance(error, SanitizerFinding) and error.place:
        file, line = error.place
        return SourceLine(str(Path(file).absolute()), line)
    if not isinstance(error, LaunchError | DeviceCrash):
        return None
    # A message may name a file without its folder, so look among those that the case built from.
    built = {source.path for source in evidence.sources.values() if source.path}
    files = {each.absolute() for each in built.union(map(Path, evidence.files))}
    for found in _PLACE.finditer(str(error)):
        named = Path(found[1])
        alike = {each for each in files if each.name == named.name and each.is_file()}
        if len(alike := alike & {named} or alike) == 1 and int(found[2]):
            return SourceLine(str(alike.pop()), int(found[2]))
    return None


def sources_of(case: Case, evidence: Evidence, matrix: Matrix) -> dict[str, KernelSource]:
    """The programs that a failed case built, each followed by its prelude and its headers."""
    if not case.sources:
        return {}
    mask = matrix.secret_mask()
    sources: dict[str, KernelSource] = {}
    for key in filter(evidence.sources.__contains__, case.sources):
        headers = evidence.headers.get(key, {})
        sources |= kernel_sources(evidence.sources[key], headers, case.message, mask)
    return sources


def coverage_of(evidence: Evidence, root: Path) -> tuple[FileCoverage, ...]:
    found: list[FileCoverage] = []
    for key, (counters, counts) in evidence.counts.items():
        files = Files(evidence.sources[key], project_root(root), evidence.recorded)
        found += files.covered(counters, counts.tolist())
    return merge_coverage(found).files


def kernels_of(
    evidence: Evidence, case_id: str, target: Target, matrix: Matrix, root: Path
) -> tuple[KernelRecord, ...]:
    """They are named so that another checkout, and an edited kernel, give the same names."""
    if not any(evidence.resources.values()):
        return ()
    mask = matrix.secret_mask()
    records: list[KernelRecord] = []
    for build, by_kernel in evidence.resources.items():
        source = evidence.sources[build]
        program = _file_name(source.path, root) if source.path else case_id.partition("[")[0]
        options = mask(_options(source, target))
        records += (
            KernelRecord(target.name, program, options, kernel, **vars(resources))
            for kernel, resources in by_kernel.items()
        )
    return tuple(records)


@cache
def _file_name(path: Path, root: Path) -> str:
    path = path.resolve()
    inside = path.is_relative_to(root := root.resolve()) and "site-packages" not in path.parts
    return str(path.relative_to(root) if inside else Path(*path.parts[-2:]))


def _options(source: Source, target: Target) -> str:
    words = [f"-D{name}={value}" for name, value in sorted(source.defines)]
    own = iter(source.options[len(target.build_options) :])
    for word in own:
        if word == "-I":
            next(own, None)
        elif not word.startswith("-I"):
            words.append(word)
    return " ".join(words)
