"""What piglit and deqp-runner call a case of a piglit file."""

import re

_CASE = re.compile(r"(.*?)([^/]+)\.(?:cl|program_test)::(?:build|test\[(.*)\])", re.IGNORECASE)
#: The group that piglit's `cl` profile gives to the files in or below a folder.
_GROUPS = {
    "build": "program@build",
    "fail": "program@build@fail",
    **dict.fromkeys(("execute", "atomic", "convert"), "program@execute"),
    **{name: f"program@execute@{name}" for name in ("builtin", "store", "vload", "vstore")},
}
#: How the name of every program file starts.
PREFIXES = ("program@build@", "program@execute@")
#: Starts the message of a file's cases after the one in which its build crashed or hung.
COMPILER_LOST = "the compiler crashed or hung on this file"


def file_names(case_id: str) -> set[str]:
    """Those of the case's file. Outside piglit's own folders, it may be in any group."""
    if not (found := _CASE.fullmatch(case_id)):
        return set()
    nearest = [_GROUPS[folder] for folder in found[1].split("/") if folder in _GROUPS][-1:]
    groups = nearest or _GROUPS.values()
    return {f"{group}@{stem}" for group in groups for stem in _spellings(found[2])}


def case_names(case_id: str) -> set[str]:
    """Those of the case alone: its subtest's, or its file's if that only builds."""
    if not (found := _CASE.fullmatch(case_id)) or found[3] is None:
        return file_names(case_id)
    # cl-program-tester prints a null pointer for a [test] without a name, which we number.
    subtests = _spellings(found[3]) | ({"(null)"} if found[3] == "1" else set())
    return {f"{file}@{subtest}" for file in file_names(case_id) for subtest in subtests}


def without_commas(name: str) -> str:
    """As deqp-runner writes a name, since it quotes none."""
    return name.replace(",", "-")


def _spellings(name: str) -> set[str]:
    """piglit lowers every name, and deqp-runner keeps a subtest's capitals."""
    return {without_commas(name), without_commas(name).lower()}
