"""A device buffer between two guard zones. This runs in the device process."""

from collections.abc import Iterable

from kernelgate.backends.protocol import Driver
from kernelgate.errors import MemoryDamage

#: A multiple of the alignment that any device asks of a buffer's start.
GUARD_BYTES = 4096
_FILL_BYTES = 1 << 20
#: Up to this size, copying the data along with its guards costs less than a second copy.
_SMALL_BYTES = 32 << 10


class GuardedBuffer:
    def __init__(self, driver: Driver, nbytes: int, itemsize: int, pattern: bytes) -> None:
        self._driver = driver
        self._nbytes = nbytes
        self._itemsize = itemsize
        self._guard = pattern * (GUARD_BYTES // len(pattern))
        self._small = nbytes <= _SMALL_BYTES
        self._fetched = memoryview(bytearray(2 * GUARD_BYTES + (nbytes if self._small else 0)))
        self._zones = {
            GUARD_BYTES + nbytes: self._fetched[-GUARD_BYTES:],
            0: self._fetched[:GUARD_BYTES],
        }
        self.buffer = driver.allocate(nbytes + 2 * GUARD_BYTES, GUARD_BYTES)

    def initialise(self, first: memoryview) -> None:
        """Write the guards, and the first bytes between them."""
        if self._small:
            self._driver.write(self.buffer, 0, memoryview(self._guard + first + self._guard))
        else:
            for offset in self._zones:
                self._driver.write(self.buffer, offset, memoryview(self._guard))
            self.write(0, first)

    def fill(self, pattern: bytes) -> None:
        block = memoryview(pattern * (min(self._nbytes, _FILL_BYTES) // len(pattern)))
        self.initialise(block)
        for offset in range(_FILL_BYTES, self._nbytes, _FILL_BYTES):
            self.write(offset, block[: self._nbytes - offset])

    def poison(self, pattern: bytes) -> None:
        self.fill(pattern)
        if mark_unwritten := getattr(self.buffer, "mark_unwritten", None):
            mark_unwritten()

    def write(self, offset: int, data: memoryview) -> None:
        self._driver.write(self.buffer, GUARD_BYTES + offset, data)

    def read(self, offset: int, into: memoryview) -> None:
        self._driver.read(self.buffer, GUARD_BYTES + offset, into)

    def fetch_guards(self) -> None:
        for offset, zone in [(0, self._fetched)] if self._small else self._zones.items():
            self._driver.read(self.buffer, offset, zone)

    def damage(self) -> list[str]:
        """What the fetched guards show, a phrase for each that changed."""
        phrases = []
        for offset, zone in self._zones.items():
            if bytes(zone) == self._guard:
                continue
            changed = [i for i in range(GUARD_BYTES) if zone[i] != self._guard[i]]
            first, last = ((offset + changed[i] - GUARD_BYTES) // self._itemsize for i in (0, -1))
            where = f"index {first}" if first == last else f"indices {first} to {last}"
            phrases.append(f"{where}, {'past the end' if offset else 'before the start'}")
        return phrases


def check_guards(driver: Driver, culprit: str, named: Iterable[tuple[str, GuardedBuffer]]) -> None:
    """Raise if a guard of one of these buffers has changed."""
    names = {buffer: name for name, buffer in named}
    for buffer in names:
        buffer.fetch_guards()
    driver.finish()
    lines = [
        f"{culprit} wrote outside {name}: {phrase}"
        for buffer, name in names.items()
        for phrase in buffer.damage()
    ]
    if lines:
        raise MemoryDamage("\n".join(lines))
