"""One failure for all the forms of a case, which says first what is wrong and for which inputs.

A known failure can then name just the forms and inputs of its defect, and hides no other.
"""

from collections.abc import Iterable

from kernelgate import Mismatch
from kernelgate.testing import wrong_elements_of

_DETAILS = 4


class Faults:
    def __init__(self) -> None:
        self._forms: dict[str, dict[str, None]] = {}
        self._failures: list[Mismatch] = []

    def add(self, form: str, kinds: Iterable[str], failure: Mismatch) -> None:
        """`kinds` must cover each of the form's wrong values."""
        for kind in kinds:
            self._forms.setdefault(kind, {})[form] = None
        self._failures.append(failure)

    def conclude(self) -> None:
        """Raise, starting with a line such as `wrong for NaN (float2, float4); zero (float)`."""
        __tracebackhide__ = True
        if not self._failures:
            return
        kinds = (f"{kind} ({', '.join(forms)})" for kind, forms in sorted(self._forms.items()))
        lines = [f"wrong for {'; '.join(kinds)}", *map(str, self._failures[:_DETAILS])]
        if rest := self._failures[_DETAILS:]:
            lines.append(f"and {len(rest)} more")
        sizes = [each.worst_error for each in self._failures if each.worst_error is not None]
        worst = max(sizes) if len(sizes) == len(self._failures) else None
        raise Mismatch("\n".join(lines), worst, wrong_elements_of(self._failures))
