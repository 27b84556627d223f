"""Whether a case runs, for suites and systems alike: `-k`, `--shard` and gates."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernelgate.errors import ConfigError
from kernelgate.pytest_private import compile_expression
from kernelgate.results.model import Status, TargetRecord
from kernelgate.results.verdict import Expectation


@dataclass(frozen=True)
class SkipReason:
    """Why a case does not start."""

    status: Status
    message: str
    gate: str = ""
    expectation: Expectation = Expectation.NONE
    kind: str = ""


def compile_keyword(text: str) -> Callable[[str], bool]:
    """pytest's own `-k` also looks at the folders above a suite, which differ between machines."""
    if not text.strip():
        return lambda words: True
    try:
        return compile_expression(text)
    except SyntaxError as error:
        raise ConfigError(f"-k {text!r}: at column {error.offset}: {error.msg}") from None
    except RecursionError:
        raise ConfigError("-k is too long or too deeply nested; use --case for a list") from None


def shard_of(case_id: str, count: int) -> int:
    """It depends on the id alone, so a new test moves no other, and every target agrees."""
    digest = hashlib.sha256(case_id.encode(errors="backslashreplace")).digest()
    return int.from_bytes(digest[:8]) % count + 1


def closed_gate(wanted: Sequence[str], target: TargetRecord) -> SkipReason | None:
    gates = {gate.name: gate for gate in target.gates}
    for name in wanted:
        if name not in gates:
            why = f"the gate {name} has no entry for {target.backend}; add one, or a `default`"
            return SkipReason(Status.ERROR, why)
    for gate in map(gates.__getitem__, wanted):
        if not gate.open:
            state = "is closed" if gate.open is False else "cannot be judged"
            return SkipReason(Status.SKIP, f"gate {gate.name} {state}: {gate.reason}", gate.name)
    return None
