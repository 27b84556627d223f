"""Reading preprocessed C++: its line markers and its literals."""

import os
import re
from collections.abc import Callable, Iterator

LINE_MARKER = re.compile(r'^# (\d+) "(.*)"(.*)\n', re.MULTILINE)
_LITERAL = re.compile(r"""R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")


def users_text(preprocessed: str) -> str:
    return "".join(text for is_users, text in _pieces(preprocessed) if is_users)


def system_files(preprocessed: str) -> set[str]:
    return {file_of(each) for each in LINE_MARKER.finditer(preprocessed) if "3" in each[3]}


def file_of(marker: re.Match[str]) -> str:
    return os.fsdecode(marker[2].encode().decode("unicode_escape").encode("latin-1"))


def rewrite_users_text(preprocessed: str, rewrite: Callable[[str], str]) -> str:
    """The system's headers are most of the text, and are spared. Line ends must be kept."""
    pieces = list(_pieces(preprocessed))
    rewritten = rewrite("".join(text for is_users, text in pieces if is_users))
    lines = iter(rewritten.split("\n"))
    return "".join(
        "".join(f"{next(lines)}\n" for _ in range(text.count("\n"))) if is_users else text
        for is_users, text in pieces
    )


def _pieces(preprocessed: str) -> Iterator[tuple[bool, str]]:
    start, is_users = 0, True
    for marker in LINE_MARKER.finditer(preprocessed):
        if is_users == ("3" in marker[3]):  # The flag of a system header.
            yield is_users, preprocessed[start : marker.start()]
            start, is_users = marker.start(), not is_users
    yield is_users, preprocessed[start:]


def blank_literals(text: str) -> str:
    """The same length, with nothing in a literal or a line marker that looks like code."""
    text = LINE_MARKER.sub(lambda found: " " * len(found[0]), text)
    return _LITERAL.sub(lambda found: '"' + " " * (len(found[0]) - 2) + '"', text)
