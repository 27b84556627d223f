"""The shape of a file of known failures."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from kernelgate.config.document import KeyFault, Section
from kernelgate.config.regexes import checked_regex
from kernelgate.config.schema import VERSION, Name, comma_separated, one_or_more
from kernelgate.config.spelling import find, suggest
from kernelgate.known.entry import VersionRange
from kernelgate.known.patterns import brace_growth, has_star
from kernelgate.results.failure import FailureKind

STATUSES = ("fail", "build-error", "crash", "timeout")
KINDS = tuple(kind.value for kind in FailureKind)


def _status(word: str) -> str:
    if status := find(word.replace(" ", "-"), STATUSES):
        return status
    if find(word, ("error", "not-run")):
        raise ValueError(f"{word!r} cannot be a known failure: it says nothing of the device")
    raise ValueError(f"{word!r} is not a failure's status{suggest(word, STATUSES)}")


def _kind(word: str) -> str:
    if kind := find(word.replace(" ", "-"), KINDS):
        return kind
    raise ValueError(f"{word!r} is not a kind of failure{suggest(word, KINDS)}")


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("this value is empty")
    return text


def _parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        parse(text)
        return text

    return AfterValidator(check)


def _bare_case(value: Any) -> Any:
    return {"case": value} if isinstance(value, str) else value


Text = Annotated[str, AfterValidator(_filled)]
Id = Annotated[str, Field(min_length=1)]
Status = Annotated[str, AfterValidator(_status), Field(json_schema_extra={"enum": [*STATUSES]})]
Kind = Annotated[str, AfterValidator(_kind), Field(json_schema_extra={"enum": [*KINDS]})]
PatternText = Annotated[Id, _parsed_by(brace_growth)]
Versions = Annotated[str, _parsed_by(VersionRange.parse)]
_SOME, _LISTED = Field(min_length=1), BeforeValidator(one_or_more)
Texts = Annotated[list[Text], _SOME, _LISTED]
_COMMAS = BeforeValidator(comma_separated)


class ExceptSection(Section):
    """A case that the entry leaves out."""

    case: Id | None = Field(None, description="Its exact id.")
    pattern: PatternText | None = Field(None, description="Or a pattern with no `*`.")
    target: str = Field("", description="Only on this target.")
    driver: str = Field("", description="Only on this driver, named in full.")

    @model_validator(mode="after")
    def _name_cases(self) -> Self:
        if bool(self.case) == bool(self.pattern):
            raise ValueError("an item of 'except' needs either 'case' or 'pattern'")
        if self.pattern and has_star(self.pattern):
            raise KeyFault("pattern", "a pattern under 'except' cannot have a '*'")
        return self


class EntrySection(Section):
    """Cases that fail for one reason."""

    reason: Text = Field(description="Why they fail.")
    link: str = Field("", description="Where to read more.")
    target: Annotated[list[Name], _SOME, _COMMAS] = Field([], description="Names of targets.")
    backend: Annotated[list[str], _SOME, _COMMAS] = Field([], description="Names of backends.")
    platform: Texts = Field([], description="Part of the platform's name.")
    device: Texts = Field([], description="Part of the device's name.")
    driver: Texts = Field([], description="Part of the driver's name.")
    driver_version: Annotated[list[Versions], _SOME, _LISTED] = Field(
        [], description="Such as `3.1`, `3.0 to 3.1` or `>= 3.0, < 4`."
    )
    status: Annotated[list[Status], _SOME, _COMMAS] = Field(
        ["fail"], description="How they fail. Any other way is a regression."
    )
    kind: Annotated[list[Kind], _SOME, _COMMAS] = Field(
        [], description="The sort of `fail`. Any other is a regression."
    )
    symptom: Text = Field("", description="The failure in one line, as `accept` writes it.")
    message: Annotated[str, AfterValidator(checked_regex)] = Field(
        "", description="A regular expression that the failure's message must hold."
    )
    worst_error: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = Field(
        None, description="The largest error allowed, in the unit of the failure's message."
    )
    wrong_elements: Annotated[int, Field(ge=0)] | None = Field(
        None, description="How many elements may be wrong."
    )
    intermittent: bool = Field(False, description="Whether a pass is only a notice.")
    case: Annotated[list[Id], _LISTED] = Field([], description="Exact ids.")
    pattern: Annotated[list[PatternText], _LISTED] = Field(
        [], description="Ids in which `*` is any text and `{a,b}` is either."
    )
    excluded: Annotated[list[Annotated[ExceptSection, BeforeValidator(_bare_case)]], _LISTED] = (
        Field([], alias="except", description="Cases to leave out.")
    )

    # Taken as left out, a lost condition would excuse more than was meant.
    needs_value = dict.fromkeys(
        (
            *("target", "backend", "platform", "device", "driver", "driver_version"),
            *("status", "kind", "symptom", "message", "worst_error", "wrong_elements"),
        ),
        "{!r} has no value; give one, or leave the key out",
    )

    @model_validator(mode="after")
    def _name_cases(self) -> Self:
        if not (self.case or self.pattern):
            raise ValueError("an entry needs a 'case' or a 'pattern'")
        for key in ("kind", "worst_error", "wrong_elements"):
            if key in self.model_fields_set and "fail" not in self.status:
                raise KeyFault(key, f"only the status 'fail' has {key!r}")
        return self


class KnownFile(Section):
    """Known failures for Kernelgate."""

    version: float = Field(VERSION, description="The version of this format.")
    known: list[EntrySection] = Field([], description="The entries.")
