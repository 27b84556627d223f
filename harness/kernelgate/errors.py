"""The exceptions that cross layers. Each pickles, so it can leave the device process."""


class KernelgateError(Exception):
    """A fault whose message is complete: it is shown to the user without a traceback."""


class ConfigError(KernelgateError):
    """Bad usage, or a bad config or other input file. Commands exit 2."""


class ArgumentError(KernelgateError):
    """A test used the device API wrongly. The case is an `error`."""


class ToolchainError(KernelgateError):
    """The machine is at fault and not the kernel: no compiler, no header. An `error`."""


class MissingTool(ToolchainError):
    """A target cannot start without a program. The target is unavailable."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.remedy = remedy


class BuildError(KernelgateError):
    """A compiler or the translator refused a program. The message holds the log."""


class LaunchError(KernelgateError):
    """The driver refused or failed an operation. The case is a `fail`."""


class DeviceLost(LaunchError):
    """A failed launch after which the device process cannot be trusted, and is replaced."""


class MemoryDamage(DeviceLost):
    """A kernel wrote outside one of its buffers."""


class SanitizerFinding(DeviceLost):
    """A check or a sanitizer saw a fault in a kernel, whose results may well be right."""

    #: The path and line of the kernel's source at which it was found, if that is a file.
    place: tuple[str, int] | None = None


class OutOfBoundsWrite(SanitizerFinding, MemoryDamage):
    """A check stopped a write that guard zones would have seen afterwards."""


class SanitizerFailure(DeviceLost, ToolchainError):
    """A sanitizer gave up on a kernel, so its results mean nothing. The case is an `error`."""


class DeviceCrash(KernelgateError):
    """The device process, or a compiler that it ran, died."""


class DeviceTimeout(KernelgateError):
    """A build or launch outlasted the time-out."""


class CompileOnly(BaseException):
    """Ends a case that needs a device on a compile-only target. `except Exception` misses it."""


class Mismatch(AssertionError):
    """A result is wrong. The case is a `fail`."""

    def __init__(
        self, message: str, worst_error: float | None = None, wrong_elements: int | None = None
    ) -> None:
        super().__init__(message)
        #: The largest error, in the unit that the message names. None if it has no size.
        self.worst_error = worst_error
        #: How many elements are wrong. None if the failure is not one of elements.
        self.wrong_elements = wrong_elements
