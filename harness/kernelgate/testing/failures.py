"""One failure for several comparisons."""

from collections.abc import Iterable

from kernelgate.errors import Mismatch


def wrong_elements_of(failures: Iterable[Mismatch]) -> int | None:
    """Their sum. None if any of the failures is not one of elements."""
    counts = [each.wrong_elements for each in failures]
    return None if None in counts else sum(filter(None, counts))
