"""An array as the evaluator sees it: it refuses races, stray indices and unwritten elements."""

from collections import defaultdict
from collections.abc import Iterable

from .arithmetic import ATOMICS, Invalid
from .syntax import Type

#: A scalar, or a vector's lanes.
Value = int | tuple[int, ...]


class Cells:
    def __init__(self, name: str, values: Iterable[Value | None]) -> None:
        self.name = name
        self.values = list(values)
        #: For each element, who has made each kind of access since the last barrier.
        self._unordered: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        #: The kinds of access by this group, and by earlier ones, which no barrier orders.
        self._by_this_group: dict[int, set[str]] = defaultdict(set)
        self._by_other_groups: dict[int, set[str]] = defaultdict(set)

    def read(self, index: int, item: int, access: str = "read") -> Value:
        self._touch(index, item, access)
        if (value := self.values[index]) is None:
            raise Invalid(f"uninitialised read of {self.name}[{index}]")
        return value

    def write(self, index: int, item: int, value: Value) -> None:
        self._touch(index, item, "write")
        self.values[index] = value

    def update(self, index: int, item: int, atomic: str, kind: Type, operand: int) -> None:
        old = self.read(index, item, atomic)
        assert isinstance(old, int)
        self.values[index] = kind.wrap(ATOMICS[atomic](old, operand))

    def fence(self) -> None:
        self._unordered.clear()

    def end_group(self) -> None:
        self.fence()
        for index, accesses in self._by_this_group.items():
            self._by_other_groups[index] |= accesses
        self._by_this_group.clear()

    def _touch(self, index: int, item: int, access: str) -> None:
        if not 0 <= index < len(self.values):
            raise Invalid(f"{self.name}[{index}] is out of bounds")
        unordered = self._unordered[index]
        rivals = {kind for kind, items in unordered.items() if len(items) > (item in items)}
        for rival in sorted(rivals | self._by_other_groups[index]):
            if rival != access or access == "write":
                raise Invalid(f"data race on {self.name}[{index}]: {rival} and {access}")
        unordered[access].add(item)
        self._by_this_group[index].add(access)
