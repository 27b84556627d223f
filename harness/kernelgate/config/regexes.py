"""Users' regular expressions, which may backtrack for years."""

import re
import signal
import threading

from kernelgate.config import limits


class SlowRegex(Exception):
    def __str__(self) -> str:
        return (
            f"ran for over {limits.REGEX_SECONDS} s; remove nested or adjacent repeats,"
            " such as (a+)+ or .*.*"
        )


def checked_regex(text: str) -> str:
    """Raises ValueError."""
    if len(text) > limits.REGEX_CHARACTERS:
        raise ValueError(f"a regular expression has at most {limits.REGEX_CHARACTERS:,} characters")
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def search(regex: str, text: str) -> bool:
    """Raises `SlowRegex`. Only a signal stops `re`, and only the main thread gets one."""
    if threading.current_thread() is not threading.main_thread():
        return bool(re.search(regex, text))
    # It counts CPU time, so a busy machine changes no verdict. pytest-timeout has the other timer.
    handler = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, limits.REGEX_SECONDS)
    try:
        return bool(re.search(regex, text))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler or signal.SIG_DFL)


def _give_up(number: int, frame: object) -> None:
    raise SlowRegex
