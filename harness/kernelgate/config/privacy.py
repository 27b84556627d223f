"""What may be told of the environment.

A repro folder is sent to strangers, so it holds the values of drivers' variables only. A report's
messages, logs and kernel sources hold no secret.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from kernelgate.errors import ConfigError

#: The variables that drivers, their compilers and their loaders read.
_DRIVER_VARIABLES = re.compile(
    r"(OCL|OPENCL|CL_CONFIG|PYOPENCL|POCL|OCLGRIND|RUSTICL|MESA|GALLIUM|LP|CUDA|NVRTC"
    r"|HIP|HIPCC|HSA|ROCM|ROCR|AMD_OCL|SYCL|ONEAPI|UR|ZE|IGC)_\w+"
    r"|LD_LIBRARY_PATH|LD_PRELOAD|KERNELGATE_(SYCL|INTEL|POCL)"
)
_SECRET = re.compile(
    r"TOKEN|SECRET|PASSW|CREDENTIAL|LICEN[CS]E|(?<![A-Z])(API)?(KEY|AUTH|PASS)S?(?![A-Z])"
)
_ASSIGNMENT = re.compile(r"""(?<![\w-])([A-Za-z_]\w*)=("[^"]*"|'[^']*'|\S+)""")
#: A shorter value, such as `1` or `true`, turns up in text that owes nothing to its variable.
_TELLING_LENGTH = 6
#: Half of what pytest shows of a value.
_LONGEST_END = 120


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name.upper()))


def is_drivers(name: str) -> bool:
    return bool(_DRIVER_VARIABLES.fullmatch(name)) and not is_secret(name)


def secret_mask(environments: Sequence[Mapping[str, str]]) -> Callable[[str], str]:
    """It puts `${NAME}` for the value of each variable whose name tells of a secret."""
    secrets = [pair for env in environments for pair in env.items() if is_secret(pair[0])]
    return lambda text: _masked(text, secrets, keep_lines=True)


class Privacy:
    """What may be told of a target's `env` and `wrapper`, and of the process's environment."""

    def __init__(
        self, env: Mapping[str, str], wrapper: Sequence[str], environ: Mapping[str, str]
    ) -> None:
        self.env = {name: value for name, value in env.items() if is_drivers(name)}
        self._withheld = [(name, value) for name, value in env.items() if name not in self.env]
        words = [self._word(*pair) for pair in zip(("", *wrapper), wrapper, strict=False)]
        #: The target's variables whose values are left out.
        self.names = sorted({name for name, _ in self._withheld})
        #: With `${NAME}` for each of those values.
        self.wrapper = tuple(words[:1] + [_masked(word, self._withheld) for word in words[1:]])
        self._withheld += [pair for pair in environ.items() if not is_drivers(pair[0])]

    def mask(self, text: str) -> str:
        return _masked(text, self._withheld)

    def refuse_secrets_in(self, place: str, content: bytes) -> None:
        """A program or its data cannot be masked, since it would then be another."""
        for name, value in self._withheld:
            if is_secret(name) and len(value) >= _TELLING_LENGTH and os.fsencode(value) in content:
                raise ConfigError(
                    f"{place} would hold the value of {name}, so nothing was written;"
                    " give that variable a value that may be sent, or unset it"
                )

    def _word(self, before: str, word: str) -> str:
        flag, equals, value = word.partition("=")
        is_script = re.fullmatch(r"-[a-z]*c", before)  # As after `sh -c`.
        if equals and flag.isidentifier() and not is_script:
            return word if is_drivers(flag) else f"{flag}={self._withhold(flag, value)}"
        if equals and _is_secret_flag(flag):
            return f"{flag}={self._withhold(_variable_for(flag), value)}"
        if _is_secret_flag(before) and not word.startswith("-"):
            return self._withhold(_variable_for(before), word)
        return _ASSIGNMENT.sub(self._in_script, word)

    def _in_script(self, found: re.Match[str]) -> str:
        name, value = found[1], found[2].strip("'\"")
        return found[0] if is_drivers(name) else f'{name}="{self._withhold(name, value)}"'

    def _withhold(self, name: str, value: str) -> str:
        self._withheld.append((name, value))
        return f"${{{name}}}"


def _is_secret_flag(word: str) -> bool:
    return bool(re.fullmatch(r"-[\w-]+", word)) and is_secret(word)


def _variable_for(flag: str) -> str:
    return flag.lstrip("-").replace("-", "_").upper()


def _masked(text: str, variables: Sequence[tuple[str, str]], keep_lines: bool = False) -> str:
    names = {part: name for name, value in reversed(variables) for part in _parts_in(text, value)}
    if not names:
        return text

    def stand_in(found: re.Match[str]) -> str:
        return f"${{{names[found[0]]}}}" + "\n" * found[0].count("\n") * keep_lines

    return re.sub("|".join(map(re.escape, sorted(names, key=len, reverse=True))), stand_in, text)


def _parts_in(text: str, value: str) -> Iterator[str]:
    """The whole value, or one of the two ends that pytest shortens a long one to."""
    if len(value) >= _TELLING_LENGTH and value in text:
        yield value
    if "..." in text:
        for length in range(_TELLING_LENGTH, min(len(value), _LONGEST_END)):
            if f"{value[:length]}..." in text:
                yield value[:length]
            if f"...{value[-length:]}" in text:
                yield value[-length:]
