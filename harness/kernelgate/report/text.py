"""Text from drivers and tests, made fit to show in any format."""

import re

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")
# Controls, line separators and direction overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub's runner obeys a line that starts with `::`, and `##[` anywhere; Azure's, `##vso[`.
_CI_COMMAND = re.compile(r"^([^\S\n]*):(?=:)|#(?=#(?:vso)?\[)", re.MULTILINE)
_WEB_ADDRESS = re.compile(r"https?://[^\s<>]+", re.IGNORECASE)


def printable(text: str) -> str:
    """Drop a compiler's colours and spell out other controls. Tabs and newlines stay."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(_spell_out, COLOUR_CODE.sub("", text.replace("\r\n", "\n")))


def _spell_out(match: re.Match[str]) -> str:
    code = ord(match.group())
    if 0xDC80 <= code <= 0xDCFF:  # How Python carries a byte that was not UTF-8.
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def one_line(text: str) -> str:
    """Spell out newlines and tabs too, so that a name stays on one line."""
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def escape_ci(text: str) -> str:
    """Escape what a CI runner that reads the output would obey as a command."""
    return _CI_COMMAND.sub(lambda m: "#\\" if m[1] is None else f"{m[1]}:\\", text)


def is_web_address(text: str) -> bool:
    """Whether it may become a link, as `javascript:` and `file:` may not."""
    return text.isprintable() and bool(_WEB_ADDRESS.fullmatch(text))


def gist(message: str) -> str:
    """The first line of a message."""
    return printable(message.lstrip().partition("\n")[0].rstrip())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def excerpt(text: str, max_lines: int, max_width: int = 400) -> tuple[list[str], bool]:
    """The first lines of a text, and whether anything was left out."""
    lines = printable(text).strip("\n").rstrip().splitlines()
    kept = [shorten(line, max_width) for line in lines[:max_lines]]
    return kept, kept != lines


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def elapsed(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
