"""What a worker knows once it has collected, and before it runs a case."""

from dataclasses import dataclass

from kernelgate.results.model import CaseKey, TargetRecord


@dataclass(frozen=True)
class Listing:
    #: By pytest's node id, in order. It includes those that a resumed run has done.
    cases: dict[str, CaseKey]
    #: Those that it has probed.
    targets: tuple[TargetRecord, ...] = ()
    machine: str = ""
    #: Of its own copy of the suites, if it may have one.
    suites_hash: str = ""
    #: Of the ids before they were split into shards.
    case_list_hash: str = ""
    #: Cases of higher levels, if the user has known failures: an entry for one is not stale.
    deeper: tuple[CaseKey, ...] = ()
    #: What chose single cases under plain pytest, such as `--lf`.
    picked_by: tuple[str, ...] = ()
    #: How many at the end of `cases` run only while the budget lasts.
    extra: int = 0
    #: The cases still to run of tests with the `draws` marker, but for the extra ones.
    drawn: tuple[CaseKey, ...] = ()
