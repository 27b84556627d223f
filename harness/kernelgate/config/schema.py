"""The shape of a config file. What depends on the backends is checked in `targets` and `gates`."""

import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from kernelgate.config import limits
from kernelgate.config.document import Document, KeyFault, Section
from kernelgate.config.grammar import parse_number
from kernelgate.config.spelling import name_key

VERSION = 1
#: A gate's entry for the backends that it does not name.
DEFAULT = "default"
#: Safe in a file name, a test id and a shell command.
SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
SAFE_NAME_RULE = (
    "use up to 64 ASCII letters, digits, '.', '_' and '-'; start with a letter or digit"
)


def check_version(document: Document) -> None:
    """Call this first, since a newer file's keys would only be called unknown."""
    for key, value in document.data.items() if isinstance(document.data, dict) else ():
        if name_key(key) == "version" and str(value) not in ("None", f"{VERSION}", f"{VERSION}.0"):
            raise document.error(
                (key,),
                f"this Kernelgate reads config version {VERSION}, not {str(value)[:40]!r};"
                " a newer file needs a newer Kernelgate",
            )


def one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def comma_separated(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in re.split(r"[,;\n]", value) if part.strip()]
    return one_or_more(value)


def _shell_words(value: Any) -> Any:
    if not isinstance(value, str):
        return one_or_more(value)
    try:
        return shlex.split(value)
    except ValueError as error:
        raise ValueError(f"cannot split {value!r} into words: {str(error).lower()}") from None


def _safe_name(name: str) -> str:
    if not SAFE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot be a name: {SAFE_NAME_RULE}")
    return name


def _variables(value: Any) -> Any:
    for name, text in value.items() if isinstance(value, dict) else ():
        if not re.fullmatch(r"[^=\s]+", name):
            raise KeyFault(name, f"{name!r} cannot name a variable; write 'NAME: value'")
        if text is None:
            raise KeyFault(name, f'{name} has no value; write "" for an empty one')
    return value


def _bare_name(value: Any) -> Any:
    return {"name": value} if isinstance(value, str | int) else value


def _not_a_mapping(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, dict):
        raise ValueError(f"{info.field_name!r} must be a list: start each item with '- name: '")
    return value


def _bare_condition(value: Any) -> Any:
    return {DEFAULT: value} if isinstance(value, str | int | list) else value


Name = Annotated[str, AfterValidator(_safe_name)]
Names = Annotated[list[str], BeforeValidator(comma_separated)]
Words = Annotated[list[str], BeforeValidator(_shell_words)]
Conditions = Annotated[list[str], BeforeValidator(one_or_more)]
Seconds = Annotated[float, Field(gt=0, le=limits.TIMEOUT_SECONDS, allow_inf_nan=False)]
Variables = Annotated[dict[str, str], BeforeValidator(_variables)]
Gate = Annotated[dict[str, Conditions], BeforeValidator(_bare_condition)]


def _limit(value: Any, info: ValidationInfo) -> int:
    if number := parse_number(str(info.field_name), str(value)):
        return number
    raise ValueError(f"{info.field_name} must be at least 1")


Limit = Annotated[int, BeforeValidator(_limit, json_schema_input_type=int | str)]


class LimitsSection(Section):
    """The facts of a smaller device. Each is a number, and a size may end in KiB, MiB or GiB."""

    max_group_size: Limit | None = Field(None, description="Work-items in a group.")
    local_memory: Limit | None = Field(None, description="Bytes of local memory for a group.")
    max_allocation: Limit | None = Field(None, description="Bytes in one buffer.")

    needs_value: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("max_group_size", "local_memory", "max_allocation"), "{!r} has no value; give a number"
    )


class TargetSection(Section):
    """A named use of a backend. Further keys are the backend's own."""

    model_config = ConfigDict(extra="allow")

    name: Name | None = Field(None, description="Default: the backend's name.")
    backend: str | None = Field(None, description="Default: the target's name.")
    optional: bool = Field(False, description="Whether the target may be unavailable.")
    fallback: bool = Field(False, description="Whether a CPU may stand in for a GPU.")
    requires: Conditions | None = Field(None, description="Devices that fail these are ignored.")
    expects: Names = Field([], description="Gates that must be open.")
    build_options: Words = Field([], description="Added to every build.")
    prelude: str | None = Field(
        None, description="A header before every program: a path from this file, or its text."
    )
    env: Variables = Field({}, description="Variables for the device process.")
    wrapper: Words = Field([], description="A command to start the device process under.")
    timeout: Seconds | None = Field(None, description="Seconds for one build or launch.")
    workers: Annotated[int, Field(ge=1)] | None = Field(
        None, description="How many workers may use the device at once."
    )
    compile_only: bool | None = Field(None, description="Build programs, and launch none.")
    sanitize: bool = Field(False, description="Check memory and races as kernels run.")
    limits: LimitsSection | None = Field(None, description="Narrows the device to a smaller one.")

    # Taken as left out, a lost value would turn these off unseen.
    needs_value: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("fallback", "sanitize"), "{!r} has no value; write true or false"),
        "prelude": "{!r} has no value; quote text that starts with '#'",
        "limits": "{!r} has no value; write it as {{max_group_size: 256}}, or leave the key out",
    }


def _by_target(value: Any) -> Any:
    for key, variables in value.items() if isinstance(value, dict) else ():
        if not isinstance(variables, dict):
            example = f"'{DEFAULT}: {{NAME: value}}' is for all"
            raise KeyFault(key, f"a system's 'env' gives variables by target; {example}")
    return value


def _command_words(value: Any) -> Any:
    """What follows a `&&` would not run, and the first program might still succeed."""
    words = _shell_words(value)
    for word in words if isinstance(value, str) else ():
        if word in ("&&", "||", "|", ";", "&", "<", ">", ">>", "2>&1"):
            raise ValueError(f"no shell reads this, so {word!r} has no effect; use [sh, -c, '...']")
    return words


def _bare_count(value: Any) -> Any:
    return value if isinstance(value, dict) else {DEFAULT: value}


Count = Annotated[int, Field(ge=0)]
CountByTarget = Annotated[
    dict[str, Count], BeforeValidator(_bare_count, json_schema_input_type=Count | dict[str, Count])
]
SomeNames = Annotated[list[str], Field(min_length=1), BeforeValidator(comma_separated)]
Command = Annotated[list[str], Field(min_length=1), BeforeValidator(_command_words)]


class SystemSection(Section):
    """An existing test suite, run under each target. `{target}` is the target's name."""

    name: Name = Field(description="The first part of its cases' ids.")
    build: Command | None = Field(None, description="A command to run first, on each target.")
    pytest: Words | None = Field(None, description="pytest's arguments.")
    python: str | None = Field(None, description="The interpreter for pytest.")
    command: Command | None = Field(None, description="A command that runs the tests.")
    junit: str | None = Field(
        None, description="The JUnit file that the command writes. Without one, it is one case."
    )
    targets: SomeNames | None = Field(
        None, description="Where it runs. Default: every target that does not replay it."
    )
    replay: Names = Field([], description="The targets on which its OpenCL launches run again.")
    env: Annotated[dict[str, Variables], BeforeValidator(_by_target)] = Field(
        {}, description="Variables, by target, backend or 'default'."
    )
    gates: dict[str, Names] = Field({}, description="Gates, by pattern of case ids.")
    min_passed: int = Field(1, ge=0, description="The fewest passes on each target.")
    min_launches: CountByTarget = Field(
        {}, description="The fewest launches on each target, or by target. Default: 1."
    )
    must_launch: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="Patterns of the ids of tests that fail if they launch nothing."
    )
    timeout: Seconds | None = Field(
        None, description="Seconds for one pytest test, or for the whole command."
    )
    build_timeout: Seconds = Field(3600.0, description="Seconds for the build.")

    needs_value: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("targets", "replay", "must_launch"),
        "{!r} is empty; give at least one, or leave the key out",
    )

    @model_validator(mode="after")
    def _check_way_to_run(self) -> Self:
        if self.python is not None and not self.python.strip():
            raise KeyFault("python", "'python' must not be blank; name one, or leave the key out")
        if self.pytest is None and self.command is None:
            raise ValueError(f"the system {self.name} needs 'pytest' or 'command'")
        if self.pytest is not None and self.command:
            raise KeyFault("command", "a system has 'pytest' or 'command', not both")
        if self.junit is not None and not self.junit.strip():
            raise KeyFault("junit", "'junit' must not be blank; name a file, or leave the key out")
        if self.junit and not self.command:
            raise KeyFault("junit", "'junit' goes with 'command'; 'pytest' needs no file")
        if self.python and self.command:
            raise KeyFault("python", "'python' goes with 'pytest'; name it in 'command'")
        return self


class ToleranceSection(Section):
    """A replayed float agrees if it is within `atol + rtol * |recorded|`."""

    rtol: Annotated[float, Field(ge=0, lt=1)] | None = Field(
        None, description="Default: that of the float's type."
    )
    atol: float = Field(0.0, ge=0, allow_inf_nan=False, description="An absolute difference.")


Targets = Annotated[
    list[Annotated[TargetSection, BeforeValidator(_bare_name)]],
    Field(min_length=1),
    BeforeValidator(comma_separated),
    BeforeValidator(_not_a_mapping),
]
Systems = Annotated[list[SystemSection], Field(min_length=1), BeforeValidator(_not_a_mapping)]


class ConfigFile(Section):
    """A Kernelgate matrix."""

    version: float = Field(VERSION, description="The version of this format.")
    targets: Targets | None = Field(None, description="Default: every backend, each optional.")
    gates: dict[str, Gate] = Field({}, description="Conditions, by gate and then by backend.")
    suites: SomeNames | None = Field(None, description="Bundled names, or paths from this file.")
    systems: Systems | None = Field(None, description="Existing test suites.")
    replay_tolerances: dict[str, ToleranceSection] = Field(
        {}, description="For the floats of replayed launches, by pattern of kernels' names."
    )
    known: Names = Field([], description="Files of known failures, as paths from this file.")
    timeout: Seconds = Field(60.0, description="Seconds for one build or launch.")
    case_timeout: Seconds | None = Field(
        None, description="Seconds for a whole case. Default: 10 times its target's timeout."
    )

    # The defaults must not go green in the place of a list that got lost.
    needs_value: ClassVar[Mapping[str, str]] = {
        key: f"{key!r} is empty; give at least one, or leave the key out"
        for key in ("targets", "systems")
    }
