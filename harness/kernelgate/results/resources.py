"""What kernels need of a GPU: one record of each for a target, and what grew between two runs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from kernelgate.results.model import KernelRecord

#: The figures of a `KernelRecord`.
FIGURES = ("registers", "spills", "stack", "shared_memory")


@dataclass(frozen=True)
class Growth:
    old: KernelRecord
    new: KernelRecord

    @property
    def figures(self) -> dict[str, tuple[int, int]]:
        """Those that grew, each as it was and as it is."""
        pairs = {name: (getattr(self.old, name), getattr(self.new, name)) for name in FIGURES}
        return {name: (was, now) for name, (was, now) in pairs.items() if now > was}


def pool_kernels(records: Iterable[KernelRecord]) -> tuple[KernelRecord, ...]:
    """Each kernel once, with the largest of each figure, so the order of the records is no matter.

    Records of one kernel differ only if a test generates its text, or if machines differ.
    """
    pooled: dict[tuple[str, ...], KernelRecord] = {}
    for record in records:
        if (first := pooled.setdefault(record.key, record)) != record:
            largest = {name: max(getattr(first, name), getattr(record, name)) for name in FIGURES}
            pooled[record.key] = replace(first, **largest)
    return tuple(pooled[key] for key in sorted(pooled))


def growth_between(
    old: Iterable[KernelRecord], new: Iterable[KernelRecord], targets: tuple[str, str] | None
) -> tuple[Growth, ...]:
    """With `targets`, the first in `old` against the second in `new`. New spills come first."""
    if targets:
        old = (replace(each, target=targets[1]) for each in old if each.target == targets[0])
    before = {each.key: each for each in old}
    pairs = (Growth(before[each.key], each) for each in new if each.key in before)
    grown = (each for each in pairs if each.figures)
    return tuple(sorted(grown, key=lambda each: "spills" not in each.figures))
