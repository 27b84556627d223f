"""Which worker runs which case.

A worker keeps to one file on one target for as long as it can, so that few workers need a program.
xdist's own schedulers know nothing of that, of a target's `workers:`, or of machines that lack a
device. The methods are those of xdist's `Scheduling` protocol.

The longest work starts first, so that no worker is left alone with it at the end. Length is what
the last run took. Without one it is the number of cases. Generated kernels start first, because
shrinking a failure is slow. Then comes each `xdist_group`, which is taken to share a slow build and
is a batch of its own.

A worker that is stuck in a case is mostly building what its next cases need. Whoever took those
would only wait for the same build, so they are taken last. One that crawls, with case after case
being slow, builds a program for each. It gets help before any new batch is begun.
"""

import time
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
#: A worker whose case has taken so long counts as stuck.
_STUCK = 0.5
#: One crawls if two of its last three cases took so long.
_SLOW = 0.25

#: A target, and a file or a group.
_Place = tuple[str | None, str]


def _place(key: CaseKey) -> _Place:
    return key.target, key.id.partition("::")[0]


@dataclass
class _Batch:
    target: str | None
    #: Places in the collection.
    cases: deque[int]
    #: No other worker takes a part of it, since that one would need the same program.
    whole: bool = False


@dataclass
class _Worker:
    listing: Listing | None = None
    #: Sent and not yet finished.
    sent: list[int] = field(default_factory=list)
    #: Taken back. It passes over each in its turn, and reports that as it does a finished case.
    given_back: list[int] = field(default_factory=list)
    #: When its present case began.
    since: float = 0
    #: It was asked for its queue since then.
    was_asked: bool = False
    #: What it goes on with. Another worker may take a part of it.
    batch: _Batch = field(default_factory=lambda: _Batch(None, deque()))
    #: Each keeps a device process here from its first case on.
    targets: set[str | None] = field(default_factory=set)
    #: The seconds of its last cases.
    recent: deque[float] = field(default_factory=lambda: deque(maxlen=3))

    @property
    def crawls(self) -> bool:
        return sum(seconds >= _SLOW for seconds in self.recent) >= 2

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
        take_back: Callable[[Any, int, Sequence[int]], None] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """With `mark_unavailable`, the cases of a target that no worker has go there instead.

        `take_back` asks a worker that still runs one case for those that are queued behind it.
        """
        self._take_back = take_back
        self._clock = clock
        #: The workers that have yet to answer that.
        self._asked: set[Any] = set()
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
        return self._started and not (self._free or self._asked or any(busy))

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
            # One case each first, so that none queues while a worker has nothing.
            for node, worker in self._workers.items():
                if worker.listing and not node.shutting_down:
                    self._send(node, 1)
        self._feed_all()

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        worker = self._workers[node]
        if item_index in worker.given_back:
            worker.given_back.remove(item_index)
        else:
            worker.sent.remove(item_index)
            worker.recent.append(duration)
        worker.since, worker.was_asked = self._clock(), False
        self._feed(node)

    def remove_pending_tests_from_node(self, node: Any, indices: Sequence[int]) -> None:
        """Its answer to `take_back`: all that it was asked for, or nothing."""
        self._asked.discard(node)
        if indices and (worker := self._workers.get(node)):
            worker.sent = [index for index in worker.sent if index not in indices]
            worker.given_back += indices
            self._put_back([*indices, *worker.batch.cases])
            worker.batch.cases.clear()
        self._feed_all()

    def mark_test_pending(self, item: str) -> None:
        self._put_back([self._collection.index(item)])
        self._feed_all()

    def remove_node(self, node: Any) -> str | None:
        """Returns the case that it died in, if any."""
        worker = self._workers.pop(node)
        self._asked.discard(node)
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

    def _urgency(self, batch: _Batch, untimed: Container[_Place]) -> tuple[float, ...]:
        """Capped targets have the fewest workers."""
        first = batch.cases[0]
        is_new_group = bool(self._group(first)) and self._key(first) not in self._durations
        is_new_draw = self._place_of(first) in untimed
        return batch.target in self._caps, is_new_draw, is_new_group, self._length(batch.cases)

    def _group(self, index: int) -> str:
        assert self._first
        return self._first.groups.get(self._collection[index], "")

    def _key(self, index: int) -> CaseKey:
        assert self._first
        return self._first.cases[self._collection[index]]

    def _place_of(self, index: int) -> _Place:
        """The launches of a recorded program share a place: the module in their node ids."""
        key = self._key(index)
        if group := self._group(index):
            return key.target, f"@{group}"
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
            is_long = self._seconds[index] >= _LONG
            if place not in open_batches or ((is_long or key in drawn) and not whole):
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
        # Nothing goes behind cases that are, or may be, given back: it would wait in their place.
        if node.shutting_down or node in self._asked or (worker.given_back and worker.sent):
            return
        if len(worker.given_back) >= _LEAST_SENT:
            return
        # Far ahead while much is left, so that no worker waits; hardly at all near the end.
        ahead = min(max(len(worker.batch.cases) // 8, _LEAST_SENT), _MOST_SENT)
        if len(worker.sent) >= max(ahead // 2, _LEAST_SENT):
            return  # A message for each case would cost both sides more than a short case does.
        self._send(node, ahead)
        if len(worker.sent) < _LEAST_SENT and not (self._asked or self._ask_for_more(worker)):
            node.shutdown()

    def _send(self, node: Any, ahead: int) -> None:
        worker = self._workers[node]
        if not (before := len(worker.sent)):
            worker.since = self._clock()
        while len(worker.sent) < ahead and (worker.batch.cases or self._take(worker)):
            worker.sent.append(worker.batch.cases.popleft())
        if indices := worker.sent[before:]:
            node.send_runtest_some(indices)

    def _take(self, worker: _Worker) -> bool:
        """Give it a batch that nobody has, or half of another's."""
        others = (w for w in self._workers.values() if w.batch.cases and not w.batch.whole)
        owners = [w for w in others if self._may_run(worker, w.batch.target)]
        # Only short work waits behind a long case.
        is_busy = self._length(worker.sent) >= _LONG
        places = range(len(self._free))[:: -1 if is_busy else 1]
        place = next((i for i in places if self._may_run(worker, self._free[i].target)), None)
        # Few workers may run a capped target, so none of them is spared for another.
        is_needed = place is not None and self._free[place].target in self._caps
        crawling = [] if is_busy or is_needed else [w for w in owners if w.crawls]
        if place is not None and not crawling:
            worker.batch = self._free.pop(place)
        elif owners := crawling or owners:
            owner = max(owners, key=lambda w: (not self._is_stuck(w), self._length(w.batch.cases)))
            cases = owner.batch.cases
            half = [cases.pop() for _ in range((len(cases) + 1) // 2)]
            worker.batch = _Batch(owner.batch.target, deque(reversed(half)))
        else:
            return False
        worker.recent.clear()
        worker.targets.add(worker.batch.target)
        return True

    def _is_stuck(self, worker: _Worker) -> bool:
        return self._clock() - worker.since >= _STUCK

    def _ask_for_more(self, idle: _Worker) -> bool:
        """Whether some worker is asked for the cases that wait behind the one it is stuck in."""
        for node, worker in self._workers.items():
            if not self._take_back or len(worker.sent) < _LEAST_SENT or worker.given_back:
                continue
            running, *queued = worker.sent
            together = self._place_of(running) == self._place_of(queued[0])
            splits = together and is_replayed(self._key(running).id)
            if splits or worker.was_asked or node.shutting_down or not self._is_stuck(worker):
                continue
            if all(self._may_run(idle, self._key(index).target) for index in queued):
                worker.was_asked = True
                self._asked.add(node)
                self._take_back(node, running, queued)
                return True
        return False

    def _may_run(self, worker: _Worker, target: str | None) -> bool:
        assert worker.listing
        if worker.lacks(target) and target not in self._nowhere:
            return False
        if target in worker.targets or target not in self._caps:
            return True
        users = (each.listing for each in self._workers.values() if target in each.targets)
        machines = [listing.machine for listing in users if listing]
        return machines.count(worker.listing.machine) < self._caps[target]
