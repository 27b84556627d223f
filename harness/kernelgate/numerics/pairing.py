"""Pairing the rows of a result with those of its reference, when their order is free."""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from kernelgate.numerics.formats import Mask, Values, float_format
from kernelgate.numerics.judge import Rule, judge, parts, wrong_anywhere

# Each search costs a pass over the reference, and one failed search settles the outcome.
_MOST_FAILED_SEARCHES = 16
_NOBODY = -1


@dataclass(frozen=True)
class Leftovers:
    """The numbers of the rows that found no partner."""

    unexpected: list[int]
    missing: list[int]
    #: False if the search was cut short: there are more, and `missing` is not known.
    complete: bool = True


def unpaired_rows(actual: Values, expected: Values, rule: Rule) -> Leftovers:
    """What remains when as many rows as possible are paired, each with one that accepts it."""
    got, wanted = _keys(actual, actual, rule), _keys(expected, actual, rule)
    partner = np.empty(len(actual), np.intp)
    partner[np.lexsort(got[::-1])] = np.lexsort(wanted[::-1])
    wrong = _wrong_rows(actual, expected[partner], rule.at(partner))
    if not wrong.any():
        return Leftovers([], [])

    # One stray row shifts all that sort after it, so pair the equal rows first.
    partner = _pair_equal_rows(got, wanted)
    wrong = _wrong_rows(actual, expected[partner], rule.at(partner))
    owner = np.full(len(actual), _NOBODY)
    owner[partner[~wrong]] = np.flatnonzero(~wrong)
    near_rows_count = rule.tolerance is not None or rule.flush
    unexpected: list[int] = []
    for row in np.flatnonzero(wrong).tolist():
        if near_rows_count and len(unexpected) == _MOST_FAILED_SEARCHES:
            return Leftovers(unexpected, [], complete=False)
        if not (near_rows_count and _make_room(row, owner, actual, expected, rule)):
            unexpected.append(row)
    return Leftovers(unexpected, np.flatnonzero(owner == _NOBODY).tolist())


def _wrong_rows(actual: Values, expected: Values, rule: Rule) -> Mask:
    wrong = wrong_anywhere(judge(actual, expected, rule))
    return np.asarray(wrong.reshape(len(wrong), -1).any(axis=1))


def _keys(values: Values, actual: Values, rule: Rule) -> Values:
    """Integers that sort as the numbers do, and are equal for numbers that count as equal.

    Row `i` of `values` is column `i` of the result, as `np.lexsort` wants it.
    """
    keys = []
    for (_, part), (_, model) in zip(parts(values), parts(actual), strict=True):
        if float_format(model.dtype):
            with np.errstate(all="ignore"):
                numbers = part.astype(model.dtype).astype(np.float64)
                numbers = np.where(np.isnan(numbers), np.nan, numbers)
            bits = (numbers if rule.signed_zero else numbers + 0.0).view(np.int64)
            key = np.where(bits < 0, bits ^ np.iinfo(np.int64).max, bits)
        else:
            key = part.astype(np.int64)
        keys.append(key.reshape(len(key), -1).T)
    return np.concatenate(keys)


def _pair_equal_rows(got: Values, wanted: Values) -> Values:
    """A partner for each row: an equal one if there is any, else the next in sorted order."""
    waiting = defaultdict(list)
    for row, key in enumerate(wanted.T):
        waiting[key.tobytes()].append(row)
    partner = np.full(got.shape[1], _NOBODY)
    for row, key in enumerate(got.T):
        if equals := waiting.get(key.tobytes()):
            partner[row] = equals.pop()
    single = np.flatnonzero(partner == _NOBODY)
    free = np.setdiff1d(np.arange(len(partner)), partner)
    partner[single[np.lexsort(got[::-1, single])]] = free[np.lexsort(wanted[::-1, free])]
    return partner


def _make_room(start: int, owner: Values, actual: Values, expected: Values, rule: Rule) -> bool:
    """Give a row a partner, moving other rows to other partners if need be.

    This is the augmenting path of bipartite matching. Sorting alone is not enough: rows whose
    first columns are within the tolerance of each other may sort either way.
    """
    reached_from = np.full(len(owner), _NOBODY)
    held = {start: _NOBODY}
    queue = deque([start])
    while queue:
        row = queue.popleft()
        accepts = ~_wrong_rows(actual[row : row + 1], expected, rule)
        places = np.flatnonzero(accepts & (reached_from == _NOBODY))
        reached_from[places] = row
        free = places[owner[places] == _NOBODY]
        if free.size:
            place = int(free[0])
            while place != _NOBODY:
                owner[place] = reached_from[place]
                place = held[int(owner[place])]
            return True
        held.update(zip(owner[places].tolist(), places.tolist(), strict=True))
        queue.extend(owner[places].tolist())
    return False
