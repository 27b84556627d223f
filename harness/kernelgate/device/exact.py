"""A device buffer whose bounds a sanitizer watches. This runs in the device process."""

from kernelgate.backends.protocol import SanitizingDriver


class ExactBuffer:
    """It has no guard zones, which the sanitizer would take for part of it."""

    def __init__(self, driver: SanitizingDriver, nbytes: int) -> None:
        self._driver = driver
        self._nbytes = nbytes
        self._pieces = bytearray()
        self.buffer = driver.allocate(max(nbytes, 1), 0)

    def initialise(self, first: memoryview) -> None:
        self.write(0, first)

    def fill(self, pattern: bytes) -> None:
        self.write(0, self._repeated(pattern))

    def poison(self, pattern: bytes) -> None:
        if self._nbytes:
            self._driver.poison(self.buffer, self._repeated(pattern))

    def write(self, offset: int, data: memoryview) -> None:
        """Pieces come in order and cover the buffer. Oclgrind loses track unless they go as one."""
        self._pieces[offset:] = data
        if len(self._pieces) == self._nbytes > 0:
            whole, self._pieces = self._pieces, bytearray()
            self._driver.write(self.buffer, 0, memoryview(whole))

    def read(self, offset: int, into: memoryview) -> None:
        self._driver.read(self.buffer, offset, into)

    def _repeated(self, pattern: bytes) -> memoryview:
        return memoryview(pattern * (self._nbytes // len(pattern)))
