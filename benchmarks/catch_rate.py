"""How many of the faults in `faults/` the bundled suites catch on PoCL. See docs/benchmarks.md.

A prelude makes every build cold, so a fault is not given a whole run. It gets the cases whose
programs call what it replaces, the likeliest first, until one fails that passes without it.
"""

import argparse
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fault_runs import Runs, Use

from kernelgate.config.spelling import suggest
from kernelgate.errors import KernelgateError
from kernelgate.results.model import Level, Status

FAULTS = Path(__file__).with_name("faults")
#: The percentage to catch. What `quick` catches counts for `full`, which has all of its cases.
TARGETS = {Level.QUICK: 90, Level.FULL: 100}
#: A fault that so many programs of a level let through counts as missed there.
MOST_PROGRAMS = 40
#: So many cases of each fault are tried first.
LIKELIEST = 4

_PARAGRAPH = re.compile(r"// (\w+): .*?^REPLACE\((\w+, (\w+),\s+\(.*?\))", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Fault:
    name: str
    builtin: str
    #: The result, name and parameters of the overload that it replaces.
    signature: str
    prelude: str


@dataclass(frozen=True)
class Catch:
    level: Level
    case: str


def read_faults(folder: Path = FAULTS) -> dict[str, Fault]:
    header, faults = (FAULTS / "replace.h").read_text(), {}
    for table in sorted(folder.glob("*.cl")):
        for text in re.split(r"\n\n(?=//)", table.read_text()):
            if not (match := _PARAGRAPH.match(text)):
                first = text.partition("\n")[0]
                raise ValueError(f"{table}: {first!r} needs `// name: what`, then REPLACE")
            name, signature, builtin = match.groups()
            if name in faults:
                raise ValueError(f"{table}: two faults are named {name}")
            faults[name] = Fault(name, builtin, signature, f"{header}\n{text.rstrip()}\n")
    return faults


@cache
def words_of(text: str) -> frozenset[str]:
    """`vstore_half4` gives itself, `vstore` and `half4`, and each of those without its digits."""
    names = re.findall(r"\w+", text.lower())
    words = {*names, *(part for name in names for part in name.split("_"))}
    return frozenset(words | {re.sub(r"\d", "", word) for word in words}) - {""}


def candidates(fault: Fault, uses: Mapping[str, Use]) -> list[str]:
    """The cases that call the built-in; first those that share rare words with the fault."""
    named, typed = words_of(fault.builtin), words_of(f"{fault.signature} {fault.name}")
    counts = Counter(word for case in uses for word in words_of(case) & typed)

    def likeness(case: str) -> float:
        shared = sorted(words_of(case) & typed)
        return sum((1 + (word in named)) * math.log(len(uses) / counts[word]) for word in shared)

    calling = [case for case, use in uses.items() if fault.builtin in use.names]
    ranked = sorted(calling, key=likeness, reverse=True)
    programs = list(dict.fromkeys(uses[case].program for case in ranked))[:MOST_PROGRAMS]
    return [case for case in ranked if uses[case].program in programs]


def hunt(fault: Fault, runs: Runs) -> tuple[Catch | None, list[str]]:
    """The first catch, and the cases that the fault broke in a way that does not count."""
    broken = []
    for level in TARGETS:
        ranked = candidates(fault, runs.uses(level))
        # A short list is quick to collect, and its baseline is at hand.
        for waiting in (runs.passing_clean(level, ranked[:LIKELIEST]), ranked[LIKELIEST:]):
            while waiting:
                ran = runs.until_failure(fault.prelude, level, waiting)
                del waiting[: len(ran)]
                red = {case.id: case.status for case in ran if case.verdict.red}
                for case in runs.passing_clean(level, list(red)):
                    if red[case] is Status.FAIL:
                        return Catch(level, case), broken
                    broken.append(f"{red[case].value} in {case}")
    return None, broken


def rates(catches: Sequence[Catch | None]) -> tuple[list[str], bool]:
    """A line for each level, and whether each met its target."""
    lines, verdicts, caught = [], [], 0
    for level, target in TARGETS.items():
        caught += sum(each is not None and each.level is level for each in catches)
        verdicts.append(100 * caught >= target * len(catches))
        lines.append(
            f"{level.value}: {caught} of {len(catches)}, {caught / len(catches):.1%}"
            f" (target: {target}%): {'met' if verdicts[-1] else 'MISSED'}"
        )
    return lines, all(verdicts)


def measure(faults: Sequence[Fault], runs: Runs) -> bool:
    uses, catches = runs.uses(Level.QUICK), []
    likeliest = [case for fault in faults for case in candidates(fault, uses)[:LIKELIEST]]
    runs.passing_clean(Level.QUICK, likeliest)  # In one session, not one for each fault.
    for fault in faults:
        catch, broken = hunt(fault, runs)
        catches.append(catch)
        found = f"{catch.level.value:6} {catch.case}" if catch else "MISSED"
        aside = f" (not counted: {broken[0]}, of {len(broken)})" if broken else ""
        print(f"{fault.name:38} {found}{aside}", flush=True)
    lines, met = rates(catches)
    print(*lines, f"{sum(os.times()[:4]):.0f} CPU-seconds", sep="\n")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FAULT", help="default: all")
    parser.add_argument("--driver", default="PoCL 3.1", help="as a target's `driver` key")
    parser.add_argument("--seed", type=int, default=0, help="of the suites' inputs")
    parser.add_argument("--show", action="store_true", help="only print each fault's prelude")
    arguments = parser.parse_args()
    try:
        faults = read_faults()
        for name in arguments.names:
            if name not in faults:
                raise ValueError(f"there is no fault {name!r}{suggest(name, list(faults))}")
        chosen = [faults[name] for name in dict.fromkeys(arguments.names or faults)]
        if arguments.show:
            print(*(fault.prelude for fault in chosen), sep="\n", end="")
            return 0
        return not measure(chosen, Runs(arguments.driver, arguments.seed))
    except (ValueError, KernelgateError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    sys.exit(main())
