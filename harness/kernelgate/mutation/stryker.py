"""`mutants.json`, in Stryker's mutation-testing report schema."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import kernelgate
from kernelgate.errors import ConfigError
from kernelgate.mutation.mutants import Fate, Judgement, Mutant, readable

MUTANTS_FILE = "mutants.json"
#: The same for a mutant after its line has moved: its path, line's text, column and replacement.
Identity = tuple[str, str, int, str]

_OPENING = b'{"framework":{"name":"Kernelgate"'


def render(judged: Mapping[Mutant, Judgement], root: Path) -> str:
    files: dict[str, Any] = {}
    tests: dict[str, dict[str, Any]] = {}
    for number, (mutant, judgement) in enumerate(judged.items(), 1):
        ends = zip(("start", "end"), map(mutant.position, (mutant.start, mutant.stop)), strict=True)
        entry: dict[str, Any] = {
            "id": str(number),
            "mutatorName": mutant.kind,
            "replacement": mutant.replacement,
            "description": mutant.diff[1].strip(),
            "location": {end: {"line": line, "column": column} for end, (line, column) in ends},
            "status": judgement.fate,
            "testsCompleted": len(judgement.cases),
        }
        if judgement.reason:
            entry["statusReason"] = judgement.reason
        if judgement.fate.noticed:
            killer = judgement.cases[-1]
            entry["killedBy"] = [str(killer)]
            test = {"id": str(killer), "name": f"{killer.id} on {killer.target}"}
            tests.setdefault(killer.id.partition("::")[0], {})[str(killer)] = test
        language = "c" if mutant.path.endswith(".cl") else "cpp"
        file = {"language": language, "source": mutant.text, "mutants": []}
        files.setdefault(mutant.path, file)["mutants"].append(entry)
    report = {
        "framework": {"name": "Kernelgate", "version": kernelgate.__version__},
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},  # Stryker's own, for its viewer's colours.
        "projectRoot": str(root),
        "files": files,
        "testFiles": {name: {"tests": list(each.values())} for name, each in tests.items()},
    }
    return readable(json.dumps(report, ensure_ascii=False, separators=(",", ":"))) + "\n"


def is_ours(file: Path) -> bool:
    return file.is_file() and not file.is_symlink() and file.read_bytes().startswith(_OPENING)


def identity(mutant: Mutant) -> Identity:
    line, column = mutant.position(mutant.start)
    text = mutant.text.split("\n")[line - 1]
    return mutant.path, text, column, mutant.replacement


def read_unnoticed(file: Path) -> set[Identity]:
    """The mutants of an earlier report that survived, or that were never judged.

    One that changed no code is among them, since it may in a type that a new case builds.
    """
    wanted = (Fate.SURVIVED, Fate.NO_COVERAGE, Fate.UNTRIED, Fate.ERROR, Fate.SAME_CODE)
    found = set()
    try:
        for path, entry in json.loads(file.read_bytes())["files"].items():
            lines = entry["source"].split("\n")
            for each in entry["mutants"]:
                if each["status"] in wanted:
                    at = each["location"]["start"]
                    found.add((path, lines[at["line"] - 1], at["column"], each["replacement"]))
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ConfigError(f"{file} is not a {MUTANTS_FILE} of `kernelgate mutate`") from None
    return found
