"""The id of a replayed launch: that of its test, then `::KERNEL@N`."""

import re

_LAUNCH = re.compile(r"::[\w$]*@(?:\d+|more)\Z")


def launch_name(kernel: str, number: int | None) -> str:
    """`number` counts a test's launches of a kernel. None stands for the unrecorded ones."""
    return f"{kernel}@{'more' if number is None else number}"


def is_replayed(case_id: str) -> bool:
    return bool(_LAUNCH.search(case_id))


def test_of(case_id: str) -> str:
    """The id of the test that made a replayed launch. Any other id comes back as it is."""
    return _LAUNCH.sub("", case_id)


def apart_from_launches(test_id: str) -> str:
    """A test may have a name such as `size@4`, and must not be taken for a launch."""
    return f"{test_id} (test)" if is_replayed(test_id) else test_id
