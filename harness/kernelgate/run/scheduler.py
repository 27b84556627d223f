"""Which worker runs which case.

A worker keeps to one file on one target for as long as it can, so that a program is built once.
xdist's own schedulers know nothing of that, of a target's `workers:`, or of machines that lack a
device. The methods are those of xdist's `Scheduling` protocol.

The longest work starts first, so that no worker is left alone with it at the end. Length is what
the last run took, or without one the number of cases. Generated kernels start first, because
shrinking a failure is slow.
"""

from collections import deque
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pytest

from kernelgate.recording.replay_ids import is_replayed
from kernelgate.results.model import CaseKey
from kernelgate.run.messages import Listing

#: A worker starts a case only when it knows the next one, or that there is none.
_LEAST_SENT = 2
_MOST_SENT = 16
#: The seconds of a case that the last run did not have.
_USUAL = 0.03
#: So long a case starts a batch. It mostly builds a program, which the cases after it use.
_LONG = 2.0

#: A target and a file.
_Place = tuple[str | None, str]


def _place(key: CaseKey) -> _Place:
    return key.target, key.id.partition("::")[0]


@dataclass
class _Batch:
    target: str | None
    #: Places in the collection.
    cases: deque[int]
    #: No other worker takes a part of it, since that one would build the program again.
    whole: bool = False


@dataclass
class _Worker:
    listing: Listing | None = None
    #: Sent and not yet finished.
    sent: list[int] = field(default_factory=list)
    #: What it goes on with. Another worker may take a part of it.
    batch: _Batch = field(default_factory=lambda: _Batch(None, deque()))
    #: Each keeps a device process here from its first case on.
    targets: set[str | None] = field(default_factory=set)

    def lacks(self, target: str | None) -> bool:
        assert self.listing
        return any(each.name == target and not each.device for each in self.listing.targets)


class Scheduler:
    def __init__(
        self,
        config: pytest.Config,
        count: int,
        listings: Mapping[Any, Listing],
        caps: Mapping[str | None, int],
        mark_unavailable: Callable[[str], None] | None,
        complain: Callable[[str], None],
        durations: Mapping[CaseKey, float] | None = None,
    ) -> None:
        """With `mark_unavailable`, the cases of a target that no worker has go there instead."""
        self.config = config  # xdist's schedulers have it, and pytest-rerunfailures reads it.
        self._count = count
        self._listings = listings
        self._caps = caps
        self._mark_unavailable = mark_unavailable
        self._complain = complain
        self._workers: dict[Any, _Worker] = {}
        self._first: Listing | None = None
        self._collection: Sequence[str] = ()
        self._free: list[_Batch] = []
        # One worker gains nothing by another order.
        self._durations = durations if durations and count > 1 else {}
        #: By place in the collection.
        self._seconds: list[float] = []
        self._nowhere: set[str | None] = set()
        self._listed = 0
        self._started = False

    @property
    def nodes(self) -> list[Any]:
        return list(self._workers)

    @property
    def collection_is_completed(self) -> bool:
        return self._listed >= self._count

    @property
    def has_pending(self) -> bool:
        return bool(self._free) or any(each.sent for each in self._workers.values())

    @property
    def tests_finished(self) -> bool:
        busy = (w.batch.cases or len(w.sent) >= _LEAST_SENT for w in self._workers.values())
        return self._started and not self._free and not any(busy)

    def add_node(self, node: Any) -> None:
        self._workers[node] = _Worker()

    def add_node_collection(self, node: Any, collection: Sequence[str], *groups: object) -> None:
        listing = self._listings[node]
        self._listed += 1
        if self._first is None:
            self._first, self._collection = listing, collection
        elif collection != self._collection:
            odd = sorted(set(collection) ^ set(self._collection))
            how = f"only one has {odd[0]}" if odd else "their order differs"
            self._complain(f"two workers listed different tests: {how}")
            node.shutdown()
            return
        self._workers[node].listing = listing

    def schedule(self) -> None:
        if not self._started:
            self._started = True
            self._make_batches()
        self._feed_all()

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        self._workers[node].sent.remove(item_index)
        self._feed(node)

    def mark_test_pending(self, item: str) -> None:
        self._put_back([self._collection.index(item)])
        self._feed_all()

    def remove_node(self, node: Any) -> str | None:
        """Returns the case that it died in, if any."""
        worker = self._workers.pop(node)
        self._put_back([*worker.sent[1:], *worker.batch.cases])
        self._feed_all()
        return self._collection[worker.sent[0]] if worker.sent else None

    def _make_batches(self) -> None:
        assert self._first
        workers = [each for each in self._workers.values() if each.listing]
        names = [target.name for target in self._first.targets]
        self._nowhere = {name for name in names if all(w.lacks(name) for w in workers)}
        keys = map(self._first.cases.__getitem__, self._collection)
        self._seconds = [self._durations.get(key, _USUAL) for key in keys]
        self._put_back(range(len(self._collection)))
        if self._mark_unavailable:
            for name in filter(self._nowhere.__contains__, names):
                self._mark_unavailable(name)
            self._free = [batch for batch in self._free if batch.target not in self._nowhere]
        if self._count > 1:
            untimed = {_place(key) for key in self._first.drawn if key not in self._durations}
            self._free.sort(key=lambda batch: self._urgency(batch, untimed), reverse=True)

    def _urgency(self, batch: _Batch, untimed: Container[_Place]) -> tuple[bool, bool, float]:
        """Capped targets have the fewest workers."""
        place = self._place_of(batch.cases[0])
        return batch.target in self._caps, place in untimed, self._length(batch.cases)

    def _key(self, index: int) -> CaseKey:
        assert self._first
        return self._first.cases[self._collection[index]]

    def _place_of(self, index: int) -> _Place:
        """The launches of a recorded program share a place: the module in their node ids."""
        key = self._key(index)
        if is_replayed(key.id):
            return key.target, self._collection[index].rpartition("::test[")[0]
        return _place(key)

    def _length(self, cases: Iterable[int]) -> float:
        return sum(map(self._seconds.__getitem__, cases))

    def _put_back(self, indices: Sequence[int]) -> None:
        assert self._first
        drawn = set(self._first.drawn)  # Each builds its own program, so any worker may take it.
        batches: list[_Batch] = []
        open_batches: dict[_Place, _Batch] = {}
        for index in indices:
            key = self._key(index)
            place, whole = self._place_of(index), is_replayed(key.id)
            is_long = self._seconds[index] >= _LONG and not whole
            if place not in open_batches or is_long or key in drawn:
                open_batches[place] = _Batch(key.target, deque(), whole)
                batches.append(open_batches[place])
            open_batches[place].cases.append(index)
        self._free[:0] = batches

    def _feed_all(self) -> None:
        for node, worker in self._workers.items():
            if worker.listing and self._started:
                self._feed(node)

    def _feed(self, node: Any) -> None:
        worker = self._workers[node]
        if node.shutting_down:
            return
        # Far ahead while much is left, so that no worker waits; hardly at all near the end.
        ahead = min(max(len(worker.batch.cases) // 8, _LEAST_SENT), _MOST_SENT)
        before = len(worker.sent)
        if before >= max(ahead // 2, _LEAST_SENT):
            return  # A message for each case would cost both sides more than a short case does.
        while len(worker.sent) < ahead and (worker.batch.cases or self._take(worker)):
            worker.sent.append(worker.batch.cases.popleft())
        if indices := worker.sent[before:]:
            node.send_runtest_some(indices)
        if len(worker.sent) < _LEAST_SENT:
            node.shutdown()

    def _take(self, worker: _Worker) -> bool:
        """Give it a batch that nobody has, or else half of the longest."""
        places = range(len(self._free))
        # What a worker is sent no other can take, so only short work waits behind a long case.
        for place in reversed(places) if self._length(worker.sent) >= _LONG else places:
            if self._may_run(worker, self._free[place].target):
                worker.batch = self._free.pop(place)
                break
        else:
            others = (each.batch for each in self._workers.values() if each.batch.cases)
            allowed = [b for b in others if not b.whole and self._may_run(worker, b.target)]
            if not allowed:
                return False
            longest = max(allowed, key=lambda batch: self._length(batch.cases))
            half = [longest.cases.pop() for _ in range((len(longest.cases) + 1) // 2)]
            worker.batch = _Batch(longest.target, deque(reversed(half)))
        worker.targets.add(worker.batch.target)
        return True

    def _may_run(self, worker: _Worker, target: str | None) -> bool:
        assert worker.listing
        if worker.lacks(target) and target not in self._nowhere:
            return False
        if target in worker.targets or target not in self._caps:
            return True
        users = (each.listing for each in self._workers.values() if target in each.targets)
        machines = [listing.machine for listing in users if listing]
        return machines.count(worker.listing.machine) < self._caps[target]
