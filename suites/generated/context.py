"""What the generator may write: in a whole kernel, and at one point of it."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from .syntax import Memory, Type, Variable


class Feature(Enum):
    """Each is on or off for a whole kernel, so that one defect does not show in all of them."""

    NARROW = auto()
    LONG = auto()
    VECTORS = auto()
    BUILT_INS = auto()
    DIVISION = auto()
    BRANCHES = auto()
    LOOPS = auto()
    SWITCHES = auto()
    BREAKS = auto()
    RETURNS = auto()
    HELPERS = auto()
    PRIVATE_ARRAYS = auto()
    LOCAL_ARRAYS = auto()
    GLOBAL_ARRAYS = auto()
    ATOMICS = auto()
    BARRIERS = auto()
    NESTED_BARRIERS = auto()
    DEAD_CODE = auto()


#: How a group shares an array between two barriers, unless by the atomic function of that name.
OWN_ELEMENT, READ_ONLY = "own element", "read only"


@dataclass(frozen=True)
class Named:
    variable: Variable
    #: It holds one value across the group.
    uniform: bool
    writable: bool = True


@dataclass(frozen=True)
class PrivateArray:
    name: str
    type: Type
    length: int


@dataclass(frozen=True)
class Context:
    #: Each array with an element for each work-item, and how it is shared here.
    shared: tuple[tuple[Memory, str], ...]
    variables: tuple[Named, ...] = ()
    arrays: tuple[PrivateArray, ...] = ()
    #: The whole group gets here, or none of it.
    together: bool = True
    #: The jumps that one work-item may take, and those that only a whole group may.
    jumps_alone: tuple[str, ...] = ()
    jumps_together: tuple[str, ...] = ()
    #: What `return` gives.
    result: Type | None = None
    depth: int = 0
    #: Whether it is in a loop, branch or switch, counting those of its callers.
    nested: bool = False
    #: The most times that a work-item gets here.
    repeats: int = 1

    @property
    def jumps(self) -> tuple[str, ...]:
        return self.jumps_alone + (self.jumps_together if self.together else ())

    def declaring(self, named: Named) -> "Context":
        return replace(self, variables=(*self.variables, named))

    def inside(self, together: bool, *caught: str) -> "Context":
        """The body of a statement, which is where the `caught` jumps lead."""
        alone = tuple(each for each in self.jumps_alone if each not in caught)
        as_group = tuple(each for each in self.jumps_together if each not in caught)
        return replace(
            self,
            together=together,
            jumps_alone=alone if together else alone + caught,
            jumps_together=as_group + caught if together else as_group,
            depth=self.depth + 1,
            nested=True,
        )
