"""coverage.lcov, as lcov's geninfo(1) lays it out, and coverage.xml, by Cobertura's DTD 04."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from kernelgate.report.text import one_line
from kernelgate.results.coverage import Coverage, FileCoverage, Tally, project_root
from kernelgate.results.folder import SOURCES_FOLDER
from kernelgate.results.model import Run


def coverage_files(coverage: Coverage, run: Run, out: Path) -> dict[str, str]:
    """The text of each file, by its path in `out`.

    genhtml stops at a source that it cannot open, and every reader adds up records of one path.
    So a source with no file, or with one that had several texts, is written out as a copy.
    """
    texts = Counter(file.path for file in coverage.files if file.in_project)
    root, folder = project_root(Path(run.config).parent), out.resolve()
    folder = folder.relative_to(root) if folder.is_relative_to(root) else folder
    copies, files = {}, []
    for file in (each for each in coverage.files if each.lines):
        if file.in_project and texts[file.path] == 1 and file.path.isprintable():
            files.append(file)
            continue
        content = hashlib.sha256(file.text.encode(errors="backslashreplace")).hexdigest()
        plain = re.sub(r"[^\w.-]+", "_", file.path, flags=re.ASCII)[-100:]
        name = f"{SOURCES_FOLDER}/{content[:12]}-{plain}"
        copies[name] = file.text
        files.append(replace(file, path=one_line((folder / name).as_posix())))
    lcov = "".join(f"{line}\n" for file in files for line in _record(file)) or "TN:kernelgate\n"
    return copies | {"coverage.lcov": lcov, "coverage.xml": _cobertura(files, run)}


def _record(file: FileCoverage) -> Iterator[str]:
    yield from ("TN:kernelgate", f"SF:{file.path}")
    for line, branches in file.branches_by_line().items():
        for block, branch in enumerate(branches):
            for arm, hits in enumerate(branch.hits):
                yield f"BRDA:{line},{block},{arm},{hits if any(branch.hits) else '-'}"
    yield from (f"BRF:{file.branch_tally.total}", f"BRH:{file.branch_tally.hit}")
    yield from (f"DA:{line},{hits}" for line, hits in sorted(file.lines.items()))
    yield from (f"LF:{file.line_tally.total}", f"LH:{file.line_tally.hit}", "end_of_record")


def _cobertura(files: list[FileCoverage], run: Run) -> str:
    whole, started = Coverage(tuple(files)), 0.0
    with suppress(ValueError):
        started = datetime.fromisoformat(run.started).timestamp()
    root = Element("coverage", version=f"kernelgate {one_line(run.kernelgate)}")
    root.attrib |= _rates(whole) | {"timestamp": str(round(started * 1000))}
    for noun, tally in (("lines", whole.line_tally), ("branches", whole.branch_tally)):
        root.attrib |= {f"{noun}-covered": str(tally.hit), f"{noun}-valid": str(tally.total)}
    # With no folder named here, GitLab takes each `filename` from the repository's root.
    SubElement(SubElement(root, "sources"), "source").text = "."
    packages = SubElement(root, "packages")
    for name, group in groupby(sorted(files, key=_package), _package):
        members = Coverage(tuple(group))
        package = SubElement(packages, "package", {"name": name} | _rates(members))
        SubElement(package, "classes").extend(map(_class, members.files))
    indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _package(file: FileCoverage) -> str:
    return PurePosixPath(file.path).parent.as_posix().strip("/").replace("/", ".")


def _class(file: FileCoverage) -> Element:
    names = {"name": PurePosixPath(file.path).name, "filename": file.path}
    element = Element("class", names | _rates(file))
    SubElement(element, "methods")
    lines, branches = SubElement(element, "lines"), file.branches_by_line()
    for number, hits in sorted(file.lines.items()):
        line = SubElement(lines, "line", number=str(number), hits=str(hits))
        arms = Tally.of([count for branch in branches.get(number, ()) for count in branch.hits])
        if arms.total:
            line.set("branch", "true")
            line.set("condition-coverage", f"{int(arms.percent)}% ({arms.hit}/{arms.total})")
    return element


def _rates(part: Coverage | FileCoverage) -> dict[str, str]:
    lines, arms = part.line_tally, part.branch_tally
    # Code without a branch has missed none.
    taken = arms.percent if arms.total or not lines.total else 100
    rates = {"line-rate": lines.percent, "branch-rate": taken}
    return {name: f"{percent / 100:.6g}" for name, percent in rates.items()} | {"complexity": "0"}
