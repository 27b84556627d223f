"""Users' regular expressions, which may backtrack for years."""

import re

from kernelgate.config import limits


def checked_regex(text: str) -> str:
    """Raises ValueError unless Python's `re` accepts the text."""
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def search(pattern: str, text: str) -> bool:
    """Raises TimeoutError. It counts CPU time, so a busy machine changes no verdict."""
    import regex  # It is slow to load, and a run with no failure seldom needs it.

    # `regex` reads `{e}` as leave to match loosely, where `re` reads it as text.
    exact = re.sub(r"(\\N\{|\\.)|\{(?=[\d<=+ ]*[deis])", lambda found: found[1] or r"\{", pattern)
    try:
        return bool(regex.search(exact, text, timeout=limits.REGEX_SECONDS))
    except TimeoutError:
        advice = "remove nested or adjacent repeats, such as (a+)+ or .*.*"
        raise TimeoutError(f"ran for over {limits.REGEX_SECONDS} s; {advice}") from None
