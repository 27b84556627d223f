"""Which functions and variables of a program's LLVM IR name which others."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from kernelgate.backends.llvm.ir import LOCAL_TAG, Function

GLOBAL = r'@(?:"[^"]*"|[-\w.$]+)'
#: A string is matched too, so that a name inside one is left alone.
STRING_OR_GLOBAL = re.compile(rf'{GLOBAL}|"[^"]*"')
#: A definition's first line, and its body.
FUNCTION = re.compile(r"^(define .*)\n((?:(?!}$).*\n)*)}$", re.MULTILINE)
_VARIABLE = re.compile(rf"^({GLOBAL}) = (.*)", re.MULTILINE)
_DECLARATION = re.compile(rf"^declare [^@\n]*({GLOBAL})\(.*", re.MULTILINE)


class References:
    def __init__(self, module: str) -> None:
        #: Each function's body and each variable's initialiser, by its name with the `@`.
        self.texts: dict[str, str] = dict(_VARIABLE.findall(module))
        for header, body in FUNCTION.findall(module):
            self.texts[re.findall(GLOBAL, header)[0]] = body
        self._named = {name: set(re.findall(GLOBAL, text)) for name, text in self.texts.items()}

    def reached_from(self, *names: str) -> set[str]:
        return _closure(names, self._named)

    def leading_to(self, names: Iterable[str]) -> set[str]:
        users = defaultdict(set)
        for user, named in self._named.items():
            for each in named:
                users[each].add(user)
        return _closure(names, users)


def only_reached(module: str, references: References, kernels: Iterable[str]) -> str:
    """Without what no kernel needs, which may use what llvm lacks. The host may set a variable."""
    variables = [
        name
        for name, rest in _VARIABLE.findall(module)
        if LOCAL_TAG not in name and 'section "llvm.metadata"' not in rest
    ]
    reached = references.reached_from(*kernels, *variables)
    module = _VARIABLE.sub(lambda it: it[0] * (it[1] in reached), module)
    module = FUNCTION.sub(lambda it: it[0] * (Function(it[1], []).name in reached), module)
    named = set(re.findall(GLOBAL, _DECLARATION.sub("", module)))
    return _DECLARATION.sub(lambda it: it[0] * (it[1] in named), module)


def _closure(names: Iterable[str], neighbours: Mapping[str, set[str]]) -> set[str]:
    found = set(names)
    pending = list(found)
    while pending:
        new = neighbours.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
