"""The keys with which a target says which OpenCL device it wants."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Options:
    #: Each is an index, or part of a name in any letter case.
    platform: int | str | None = None
    #: With no platform, an index counts across platforms.
    device: int | str | None = None
    driver: int | str | None = None
    #: Parts of the names of platforms and devices never to take.
    exclude: tuple[str, ...] = ()
    #: The only driver to load. `library.py` expands its variables.
    library: str | None = field(default=None, metadata={"path": True, "variables": True})


@dataclass(frozen=True)
class Pick:
    """One platform and device, as a PyOpenCL variable spells them."""

    platform: str
    #: None stands for all of the platform's devices.
    device: str | None


@dataclass(frozen=True)
class VariableOptions(Options):
    """The options of a target whose device PYOPENCL_TEST or PYOPENCL_CTX chooses."""

    variable: str = ""
    value: str = ""
    picks: tuple[Pick, ...] = ()
    #: Which of the named devices that suit the target this one takes, from 0.
    position: int = 0
