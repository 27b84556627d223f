"""Why the new run lacks a case that the old one had."""

from collections.abc import Sequence

from kernelgate.results.model import Case, Level, Run, Status, names_in_system


class Absences:
    def __init__(self, old: Run, new: Run, new_cases: Sequence[Case]) -> None:
        self._targets_left = {case.target for case in new_cases}
        self._suites_left = {case.suite for case in new_cases}
        self._shortfall = _shortfall(old, new)
        self._same_source = bool(old.suites_hash) and old.suites_hash == new.suites_hash
        self._systems = {system.name for system in old.systems}
        self._reached = {
            (name, case.target)
            for case in (new_cases if self._systems else ())
            if case.suite in self._systems and case.status.tried
            for name in names_in_system(case.id)
        }
        budgeted = new_cases if old.policy.budget and new.policy.budget else ()
        self._drawn_in_both = {(case.id.partition("[")[0], case.target) for case in budgeted}

    def why(self, case: Case, target: str | None) -> str:
        """Empty if no coverage was lost. `target` is what the new run calls the case's."""
        if case.status is Status.ERROR and "::" not in case.id:
            return ""  # It stood for a file that could not be collected, and covered nothing.
        failed = case.status.ran and case.status is not Status.PASS
        if failed and (case.id, target) in self._reached:
            return ""  # It stood for a system or a file, whose tests now run.
        if target is not None and target not in self._targets_left:
            return f"the new run has no case on {target}"
        if case.suite not in self._suites_left:
            return f"the new run has no case of the suite {case.suite}"
        if self._shortfall:
            return self._shortfall
        if (case.id.partition("[")[0], target) in self._drawn_in_both:
            return ""  # Two budgets never end at the same draw.
        if case.suite in self._systems:
            # Its source is not ours to see, and it may list its tests by the devices that it finds.
            return "its system no longer lists it"
        return "it is gone, though the suites' source is the same" if self._same_source else ""


def _shortfall(old: Run, new: Run) -> str:
    """How the new run covers less than the old one. Empty if it does not."""
    if new.interrupted:
        return "the new run was interrupted"
    if new.problems:
        return "the new run is incomplete" if new.systems else "the new run is an incomplete merge"
    if new.shard and new.shard != old.shard:
        return f"the new run is only shard {new.shard}"
    levels = list(Level)
    if levels.index(new.level) < levels.index(old.level):
        return f"the new run is at the lower level {new.level}"
    filters = (new.selection.keyword, new.selection.cases)
    if any(filters) and filters != (old.selection.keyword, old.selection.cases):
        return "the new run selects other cases"
    return ""
