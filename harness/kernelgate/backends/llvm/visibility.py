"""What a foreign process is told on an llvm target."""

from kernelgate.config.model import Exposure


def show(_native: object) -> dict[str, str | None]:
    return {"TVM_TEST_TARGETS": "llvm"}


EXPOSURE = Exposure(show)
