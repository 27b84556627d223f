"""Pairing the rows of a result with those of its reference, when their order is free."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from kernelgate.numerics.formats import Mask, Values, float_format
from kernelgate.numerics.judge import Rule, doubtful_pieces, judge, parts, wrong_anywhere

# Each search costs a pass over the reference, and one failed search settles the outcome.
_MOST_FAILED_SEARCHES = 16
_NOBODY = -1
_NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class Leftovers:
    """The numbers of the rows that found no partner."""

    unexpected: Values
    missing: Values
    #: False if the search was cut short: there are more, and `missing` is not known.
    complete: bool = True


def unpaired_rows(actual: Values, expected: Values, rule: Rule) -> Leftovers:
    """What remains when as many rows as possible are paired, each with one that accepts it."""
    rows = _few_rows_out_of_place(actual, expected, rule)
    if rows is not None and not rows.size:
        return Leftovers(_NO_ROWS, _NO_ROWS)
    if rows is None or _near_rows_count(rule):  # A row may have to give up a near partner.
        return _pair(actual, expected, rule)
    among = _pair(actual[rows], expected[rows], rule)
    return Leftovers(rows[among.unexpected], rows[among.missing])


def _near_rows_count(rule: Rule) -> bool:
    return rule.tolerance is not None or rule.flush


def _few_rows_out_of_place(actual: Values, expected: Values, rule: Rule) -> Values | None:
    """The rows that are wrong where they stand. None if they are many."""
    rows, count = [_NO_ROWS], 0
    for start, got, wanted, own in doubtful_pieces(actual, expected, rule):
        places = start + np.flatnonzero(wrong_anywhere(judge(got, wanted, own)))
        rows.append(places // (actual.size // len(actual)))
        count += places.size
        if count > actual.size // 8:
            return None
    return np.unique(np.concatenate(rows))


def _pair(actual: Values, expected: Values, rule: Rule) -> Leftovers:
    got, wanted = _keys(actual, actual, rule), _keys(expected, actual, rule)
    partner = np.empty(len(actual), np.intp)
    partner[np.lexsort(got[::-1])] = np.lexsort(wanted[::-1])
    wrong = _wrong_rows(actual, expected[partner], rule.at(partner))
    if not wrong.any():
        return Leftovers(_NO_ROWS, _NO_ROWS)

    # One stray row shifts all that sort after it, so pair the equal rows first.
    partner = _pair_equal_rows(got, wanted)
    wrong = _wrong_rows(actual, expected[partner], rule.at(partner))
    owner = np.full(len(actual), _NOBODY)
    owner[partner[~wrong]] = np.flatnonzero(~wrong)
    if not _near_rows_count(rule):
        return Leftovers(np.flatnonzero(wrong), np.flatnonzero(owner == _NOBODY))
    del got, wanted, partner
    unexpected: list[int] = []
    for row in map(int, np.flatnonzero(wrong)):
        if len(unexpected) == _MOST_FAILED_SEARCHES:
            return Leftovers(np.array(unexpected), _NO_ROWS, complete=False)
        if not _make_room(row, owner, actual, expected, rule):
            unexpected.append(row)
    return Leftovers(np.array(unexpected, np.intp), np.flatnonzero(owner == _NOBODY))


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
    partner = _equal_partners(got, wanted)
    single = np.flatnonzero(partner == _NOBODY)
    taken = np.zeros(len(partner), bool)
    taken[partner[partner != _NOBODY]] = True
    free = np.flatnonzero(~taken)
    partner[single[np.lexsort(got[::-1, single])]] = free[np.lexsort(wanted[::-1, free])]
    return partner


def _equal_partners(got: Values, wanted: Values) -> Values:
    """The n-th of some equal rows gets the reference's n-th such row, if it has so many."""
    ours, theirs = (
        keys[0] if len(keys) == 1 else np.ascontiguousarray(keys.T).view(f"V{8 * len(keys)}")[:, 0]
        for keys in (got, wanted)
    )
    our_order, their_order = np.argsort(ours, kind="stable"), np.argsort(theirs, kind="stable")
    ours, theirs = ours[our_order], theirs[their_order]
    places = np.arange(len(ours))
    places -= np.searchsorted(ours, ours)
    places += np.searchsorted(theirs, ours)
    lonely = places >= np.searchsorted(theirs, ours, "right")
    del ours, theirs
    partner = np.empty(len(places), np.intp)
    partner[our_order] = their_order.take(places, mode="clip")
    partner[our_order[lonely]] = _NOBODY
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
