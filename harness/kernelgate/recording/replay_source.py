"""A recorded program as one source that `device.build` takes, and variants of it.

A variant changes only what OpenCL leaves to a device, so an output that it changes may differ
between devices too.
"""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from kernelgate.device.api import Device, Program
from kernelgate.recording import format as recorded
from kernelgate.toolchain.build_options import macro_lines, split_preprocessor_options
from kernelgate.toolchain.source import Source

_DEFINED = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
#: The built-ins that need not round correctly, by their number of arguments.
_INEXACT = {
    1: "acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc exp exp2 exp10 expm1 log log2"
    " log10 log1p rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma",
    2: "atan2 hypot pow powr",
}
_SINCOS = "(TYPE x, TYPE *c) { TYPE r, s = sincos(x, &r); NUDGE *c = r; r = s; NUDGE return r; }"
_RENUMBERED = """
size_t kernelgate_turn(size_t id, size_t count) { return %s; }
size_t kernelgate_local_id(uint d) { return kernelgate_turn(get_local_id(d), get_local_size(d)); }
size_t kernelgate_group_id(uint d) { return kernelgate_turn(get_group_id(d), get_num_groups(d)); }
size_t kernelgate_global_id(uint d) {
    return kernelgate_group_id(d) * get_local_size(d) + kernelgate_local_id(d)
        + get_global_offset(d);
}
"""
_MOVED = """
#define kernelgate_move(T, by) \\
    __attribute__((overloadable)) T kernelgate_moved(T c) { return c + by; }
kernelgate_move(int, 0) kernelgate_move(uint, 0) kernelgate_move(int2, 0) kernelgate_move(int4, 0)
kernelgate_move(float, %(x)s) kernelgate_move(float2, (float2)(%(x)s, %(y)s))
kernelgate_move(float4, (float4)(%(x)s, %(y)s, %(z)s, 0))
#define kernelgate_third(a, b, c, ...) c
#define kernelgate_sampled(sampler, c) sampler, kernelgate_moved(c)
#define kernelgate_unsampled(c) c
#define kernelgate_rest(...) \\
    kernelgate_third(__VA_ARGS__, kernelgate_sampled, kernelgate_unsampled, 0)(__VA_ARGS__)
#define read_imagef(image, ...) read_imagef(image, kernelgate_rest(__VA_ARGS__))
#define read_imageh(image, ...) read_imageh(image, kernelgate_rest(__VA_ARGS__))
"""


@dataclass(frozen=True)
class ReplaySource:
    text: str
    options: tuple[str, ...]
    include_dirs: tuple[Path, ...]
    #: Its options, and the text of all its parts and headers, to search for what it may use.
    everything: str
    #: Each header lies below this folder, at the path that it had when it was recorded.
    root: Path
    linked: bool

    def build(self, device: Device) -> Program:
        return device.build(self.text, options=self.options, include_dirs=self.include_dirs)

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.everything))

    def with_unset_variables(self) -> list["ReplaySource"]:
        """Variables without an initialiser start as other values. Only clang has the option."""
        return [self._with(option=f"-ftrivial-auto-var-init={v}") for v in ("pattern", "zero")]

    def keeping_nans(self) -> list["ReplaySource"]:
        """An unset float starts as a NaN, which fmax and fmin hide. Empty without them."""
        body = "(TYPE x, TYPE y) {{ return isunordered(x, y) ? x + y : {}(x, y); }}"
        called = [name for name in ("fmax", "fmin") if self.mentions(rf"\b{name}\s*\(")]
        kept = "".join(_overloaded(name, body.format(name)) for name in called)
        return self._with(kept).with_unset_variables() if called else []

    def with_other_rounding(self) -> list["ReplaySource"]:
        """Fused, unfused, and with inexact built-ins one ULP further from zero.

        A GPU's compiler fuses unasked, and refuses the option that makes x86's do so.
        """
        variants = [self._with(option="-mfma"), self._with("#pragma OPENCL FP_CONTRACT OFF")]
        return [*variants, *self.with_built_ins_off_by(1)]

    def with_built_ins_off_by(self, ulp: int) -> list["ReplaySource"]:
        """Further from zero. It is empty if the source calls no inexact built-in."""
        nudged = [
            _nudged(name, "xy"[:count], ulp)
            for count, names in _INEXACT.items()
            for name in names.split()
            if self.mentions(rf"\b{name}\s*\(")
        ]
        if self.mentions(r"\bsincos\s*\([^;]*,\s*&\w+\s*\)"):  # Its cosine is private.
            nudged.append(_overloaded("sincos", _SINCOS.replace("NUDGE", _nudge(ulp))))
        return [self._with("\n".join(nudged))] if nudged else []

    def with_coordinates_moved(self, step: float, axes: int) -> list["ReplaySource"]:
        """Each read at float coordinates is `step` further along one axis, or back."""
        zeros = dict.fromkeys("xyz", "0.0f")
        moves = [{axis: f"{each.hex()}f"} for axis in "xyz"[:axes] for each in (step, -step)]
        return [self._with(_MOVED % (zeros | each)) for each in moves]

    def in_other_orders(self) -> list["ReplaySource"]:
        """Work-items and groups trade their ids, and with them their turns."""
        macros = "".join(
            _redirected(f"get_{each}_id", f"kernelgate_{each}_id")
            for each in ("local", "group", "global")
        )
        turns = ("count - 1 - id", "(id + count / 3 + 1) % count")
        return [self._with(_RENUMBERED % turn + macros) for turn in turns]

    def _with(self, opening: str = "", option: str = "") -> "ReplaySource":
        text = f"{opening}\n#line 1\n{self.text}" if opening else self.text
        return replace(self, text=text, options=(*self.options, *filter(None, [option])))


def _redirected(name: str, to: str) -> str:
    return f"#undef {name}\n#define {name} {to}\n"


def _nudge(ulp: int) -> str:
    return f"for (int i = 0; i < {ulp}; i++) r = nextafter(r, r + r);"


def _nudged(name: str, arguments: str, ulp: int) -> str:
    parameters = ", ".join(f"TYPE {each}" for each in arguments)
    body = f"TYPE r = {name}({', '.join(arguments)}); {_nudge(ulp)} return r;"
    return _overloaded(name, f"({parameters}) {{ {body} }}")


def _overloaded(name: str, definition: str) -> str:
    """Replaces a built-in. `definition` starts at the parameters, and has TYPE for each float's."""

    def overloads(scalar: str) -> str:
        text = f"__attribute__((overloadable)) TYPE kernelgate_{name}{definition}\n"
        widths = ("", "2", "3", "4", "8", "16")
        return "".join(text.replace("TYPE", scalar + width) for width in widths)

    doubles = f"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{overloads('double')}"
    functions = f"{overloads('float')}#ifdef cl_khr_fp64\n{doubles}#endif\n"
    return functions + _redirected(name, f"kernelgate_{name}")


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since `kernelgate repro` copies headers after the run."""
    return tempfile.TemporaryDirectory(prefix="kernelgate-replay-")


def restore_program(recording: recorded.Recording, program: recorded.Program) -> ReplaySource:
    root = Path(tempfile.mkdtemp(dir=_scratch().name))
    linked = len(program.units) > 1
    # Parts share one folder if they can, or `#pragma once` would not know a header again.
    headers = {each for unit in program.units for each in unit.includes}
    apart = len({each.path for each in headers}) < len(headers)
    units = [
        recording.restore(unit, root / f"part{number}" if apart else root)
        for number, unit in enumerate(program.units, 1)
    ]
    text, options = _joined(units, root) if linked else (units[0].text, units[0].options)
    everything = [word for unit in units for word in (*unit.options, unit.text)]
    everything += [recording.read(each.content).decode(errors="replace") for each in headers]
    folders = [folder for unit in units for folder in unit.include_dirs if headers]
    return ReplaySource(
        text,
        tuple(each for each in options if each != "-Werror"),  # Compilers differ in their warnings.
        tuple(dict.fromkeys(folders)),
        "\n".join([*everything, *program.link_options]),
        root,
        linked,
    )


def _joined(units: Sequence[recorded.RestoredUnit], root: Path) -> tuple[str, tuple[str, ...]]:
    """One source that includes each part, with that part's own macros, and the other options."""
    lines: list[str] = []
    options: dict[str, None] = {}
    for number, unit in enumerate(units, 1):
        part = root / f"part{number}.cl"
        part.write_bytes(unit.text.encode(errors="surrogateescape"))
        macros, others = split_preprocessor_options(unit.options)
        opening = "\n".join(macro_lines(Source(""), macros))
        lines += [opening, f'#include "{part}"']
        lines += [f"#undef {name}" for name in _DEFINED.findall(f"{opening}\n{unit.text}")]
        options |= dict.fromkeys(others)
    return "\n".join(lines) + "\n", tuple(options)
