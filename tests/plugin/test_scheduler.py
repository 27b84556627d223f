"""The scheduler alone, against workers that finish, or die, in any order."""

from collections import Counter
from itertools import count as ticks
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from kernelgate.results.model import CaseKey
from kernelgate.run.messages import Listing
from kernelgate.run.scheduler import Scheduler


class Node:
    """As xdist's worker: it runs a case only when it knows what follows."""

    def __init__(self):
        self.queue, self.messages, self.shutting_down = [], 0, False
        self.request, self.given_back = None, set()

    def take_back(self, running, queued):
        self.request = running, queued

    def answer(self):
        (running, queued), self.request = self.request, None
        given = queued if self.queue[:1] == [running] else []
        self.given_back.update(given)
        return given

    def send_runtest_some(self, indices):
        assert not self.shutting_down
        self.queue += indices
        self.messages += 1

    def shutdown(self):
        self.shutting_down = True


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    places=st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["gpu", "cpu"])), max_size=60
    ),
    times=st.sampled_from([1, 12]),  # Only a long batch is sent in bunches.
    count=st.integers(1, 5),
    cap=st.integers(1, 3),
    random=st.integers().map(Random),
)
def test_every_case_ends_once_and_no_cap_is_passed(places, times, count, cap, random):
    places = places * times
    cases = {str(i): CaseKey(f"{file}::t{i}", target) for i, (file, target) in enumerate(places)}
    listings, ended, users = {}, Counter(), set()
    durations = {key: random.choice([0, 0.1, 5]) for key in list(cases.values())[::2]}
    scheduler = Scheduler(
        None,
        count,
        listings,
        {"gpu": cap},
        None,
        print,
        durations,
        Node.take_back,
        ticks().__next__,
    )
    groups = {name: random.choice("xy") for name in cases if random.random() < 0.2}

    def join():
        node = Node()
        listings[node] = Listing(cases, groups=groups)
        scheduler.add_node(node)
        scheduler.add_node_collection(node, list(cases))
        if scheduler.collection_is_completed:
            scheduler.schedule()

    for _ in range(count):
        join()
    while scheduler.nodes:
        able = [n for n in scheduler.nodes if n.shutting_down or n.request or len(n.queue) > 1]
        node = random.choice(able)
        if node.request and (len(node.queue) < 2 or random.random() < 0.7):
            scheduler.remove_pending_tests_from_node(node, node.answer())
            continue
        if node.queue and node.queue[0] in node.given_back:
            node.given_back.remove(node.queue[0])
            scheduler.mark_test_complete(node, node.queue.pop(0))
            continue
        if not node.queue or random.random() < 0.05:
            users.discard(node)
            if died_in := scheduler.remove_node(node):
                ended[died_in] += 1
                join()
            continue
        index = node.queue.pop(0)
        if cases[str(index)].target == "gpu":
            users.add(node)
        assert len(users) <= cap
        ended[str(index)] += 1
        scheduler.mark_test_complete(node, index, random.choice([0, 1]))
    assert ended == Counter(list(cases))


def time_to_finish(seconds, count, durations, caps=None, **listed):
    """Of workers that take just so long for each case."""
    cases = {str(i): key for i, key in enumerate(seconds)}
    clocks = {Node(): 0 for _ in range(count)}
    listings = dict.fromkeys(clocks, Listing(cases, **listed))
    scheduler = Scheduler(None, count, listings, caps or {}, None, print, durations=durations)
    for node in clocks:
        scheduler.add_node(node)
        scheduler.add_node_collection(node, list(cases))
    scheduler.schedule()
    while ends := {n: clocks[n] + seconds[cases[str(n.queue[0])]] for n in clocks if n.queue}:
        node = min(ends, key=ends.get)
        took, clocks[node] = ends[node] - clocks[node], ends[node]
        scheduler.mark_test_complete(node, node.queue.pop(0), took)
    return max(clocks.values())


def test_the_last_runs_long_cases_start_first_and_on_different_workers():
    short = {CaseKey(f"file{i // 50}::t{i}", "cpu"): 0.1 for i in range(600)}
    seconds = short | {CaseKey(f"last::t{i}", "cpu"): 30 for i in range(2)}
    assert time_to_finish(seconds, 4, {}) > 40
    assert time_to_finish(seconds, 4, seconds) < 31


def test_draws_that_were_never_timed_start_first():
    draw = CaseKey("last::t[0]", "cpu")
    seconds = {CaseKey(f"file{i // 50}::t{i}", "cpu"): 0.1 for i in range(600)} | {draw: 30}
    assert time_to_finish(seconds, 4, {}) > 40
    assert time_to_finish(seconds, 4, {}, drawn=(draw,)) < 31
    groups = {str(i): f"program {i // 50}" for i in range(600)}
    assert time_to_finish(seconds, 4, {}, drawn=(draw,), groups=groups) < 31


def test_draws_that_were_timed_wait_for_longer_work():
    draws = {CaseKey(f"drawn{i}::t[0]", "cpu"): 1 for i in range(8)}
    seconds = draws | {CaseKey("long::t", "cpu"): 10}
    assert time_to_finish(seconds, 2, seconds, drawn=tuple(draws)) <= 11


def test_an_idle_worker_leaves_the_cases_behind_a_slow_build_for_last():
    files = ["building"] * 40 + ["flowing"] * 10 + ["short"] * 2
    cases = {str(i): CaseKey(f"{file}::t{i}", "cpu") for i, file in enumerate(files)}
    _, flowing, idle = nodes = [Node() for _ in range(3)]
    listings, now = dict.fromkeys(nodes, Listing(cases)), [0]
    scheduler = Scheduler(None, 3, listings, {}, None, print, clock=lambda: now[0])
    for node in nodes:
        scheduler.add_node(node)
        scheduler.add_node_collection(node, list(cases))
    scheduler.schedule()
    now[0] = 5
    for node in (flowing, idle):
        scheduler.mark_test_complete(node, node.queue.pop(0))
    assert files[idle.queue[-1]] == "flowing"


def test_groups_start_first_and_on_different_workers():
    group = {CaseKey(f"last::t{i}", "cpu"): 0 if i % 3 else 30 for i in range(6)}
    seconds = {CaseKey(f"file{i // 50}::t{i}", "cpu"): 0.1 for i in range(600)} | group
    groups = {str(600 + i): f"program {i // 3}" for i in range(6)}
    assert time_to_finish(seconds, 4, {}) > 40
    assert time_to_finish(seconds, 4, {}, groups=groups) < 31


def test_a_batch_whose_every_case_is_slow_gets_help_before_the_end():
    slow = {CaseKey(f"slow::t{i}", "cpu"): 8 if i == 11 else 1 for i in range(12)}
    seconds = slow | {CaseKey(f"file{i // 10}::t{i}", "cpu"): 0.1 for i in range(400)}
    assert time_to_finish(seconds, 4, {}) < 16  # The work is 14.75 s for each.


def test_the_only_worker_of_a_capped_target_does_not_leave_it_to_help():
    capped = {CaseKey(f"file{i // 10}::t{i}", "gpu"): 0.2 for i in range(500)}
    seconds = capped | {CaseKey(f"file{i // 40}::t{i}", "cpu"): 0.6 for i in range(480)}
    assert time_to_finish(seconds, 4, {}, caps={"gpu": 1}) < 102


def test_no_case_queues_while_a_worker_has_none():
    assert time_to_finish({CaseKey(f"file::t{i}", "cpu"): 10 for i in range(4)}, 4, {}) == 10


def test_short_cases_are_sent_in_bunches():
    cases = {str(i): CaseKey(f"file::t{i}", "cpu") for i in range(1000)}
    node = Node()
    scheduler = Scheduler(None, 1, {node: Listing(cases)}, {}, None, print)
    scheduler.add_node(node)
    scheduler.add_node_collection(node, list(cases))
    scheduler.schedule()
    for index in range(1000):
        assert node.queue.pop(0) == index
        scheduler.mark_test_complete(node, index)
    assert node.messages < 200
