"""Defines each built-in that a module declares as a call of the dialect's function."""

import re
from collections.abc import Iterator

from kernelgate.backends.llvm.ir import DebugInfo, Frame
from kernelgate.backends.llvm.opencl.mangling import demangle
from kernelgate.backends.llvm.opencl.module import users_name
from kernelgate.backends.llvm.pipeline import NATIVE, RUNTIME, Cpp
from kernelgate.backends.llvm.references import GLOBAL
from kernelgate.errors import BuildError
from kernelgate.toolchain.dialect import names

_PRELUDE = "#include <platform.hpp>\n#include <opencl/binding.hpp>\n"
#: There is no such file. Its folder tells a finding that the line is not the user's.
_FILE = NATIVE / "opencl" / "bound.cpp"
_DECLARATION = re.compile(rf"^declare ([^@\n]*) ({GLOBAL})\(", re.MULTILINE)
_RESULT = re.compile(r"(?:<(\d+) x )?(\w+)>?$")
_C_TYPES = {
    **{"i1": "bool", "i8": "char", "i16": "short", "i32": "int", "i64": "long"},
    **{"ptr": "void *", "half": "half", "float": "float", "double": "double", "void": "void"},
}
#: clang leaves these unmangled, and native/opencl/binding.hpp defines them.
_UNMANGLED = (
    "kg_printf",
    "__translate_sampler_initializer",
    "__to_global",
    "__to_local",
    "__to_private",
)
_ASKS_FOR_A_SPACE = re.compile(r"@(?:__to_|_Z9get_fence)")
_TOOLCHAINS = ("llvm.", "__ubsan_")


class Binding:
    def __init__(self, module: str, file: str) -> None:
        """Raises `BuildError` for a function that is neither defined nor a built-in."""
        self._original, self._file = module, file
        #: Each built-in's symbol and how the source would spell it, by its line in `support`.
        self._bound: list[tuple[str, str]] = []
        self.module = re.sub(r"@printf(?=\()", "@kg_printf", module)
        lines, kept, waiting = [], [], []
        for result, name in _DECLARATION.findall(self.module):
            if (symbol := name[1:]).startswith(_TOOLCHAINS):
                continue
            kept.append(f"(void *){symbol}")
            if symbol in _UNMANGLED:
                continue
            if not (signature := demangle(symbol)):
                raise BuildError(self._refusal(name, users_name(name)))
            function, types = signature
            waits = names.waits(function) or function.startswith("work_group_")
            waiting += [name] * waits
            self._bound.append((name, f"{function}({', '.join(types)})"))
            lines.append(_definition(symbol, result, function, types, waits))
        if waiting:
            self.module = self._with_places(waiting)
        # An inline function is generated only if something names it. The optimiser drops this.
        keep = f"void kg_bind() {{ void *all[] = {{{', '.join([*kept, '0'])}}}; }}"
        text = "\n".join(
            [f'namespace kg {{\n#line 1 "{_escaped(str(_FILE))}"', *lines, keep, "}\n"]
        )
        # Only a program that uses images pays for parsing their header.
        has_images = any("ocl_image" in name for name, _ in self._bound)
        self.support = Cpp(_PRELUDE + "#include <kernelgate/images.hpp>\n" * has_images, text)
        spaces = "#include <opencl/address_spaces.cpp>\n"
        self.runtime = RUNTIME + spaces * bool(_ASKS_FOR_A_SPACE.search(module))

    def lacking(self, log: str) -> str:
        """Errors at the user's lines for those in the log of `support`. Empty if there are none."""
        numbers = {
            int(each) for each in re.findall(rf"{_FILE.name}:(\d+):\d+: (?:error|note)", log)
        }
        lacked = (each for line, each in enumerate(self._bound, 1) if line in numbers)
        return "\n".join(self._refusal(*each) for each in lacked)

    def _refusal(self, name: str, spelling: str) -> str:
        call = re.search(rf"^  .*{re.escape(name)}\(.*", self._original, re.MULTILINE)
        frames = DebugInfo(self._original).frames(call[0]) if call else ()
        place = f"{_path(frames[0])}:{frames[0].line}:{frames[0].column}" if frames else self._file
        what = "is used but never defined" + ", and llvm has no such built-in" * ("(" in spelling)
        return f"{place}: error: '{spelling}' {what}"

    def _with_places(self, callees: list[str]) -> str:
        """Those that wait for other work-items take their file and line first."""
        debug = DebugInfo(self.module)
        files: dict[str, int] = {}

        def placed(found: re.Match[str]) -> str:
            before, rest = found.groups()
            comma = "" if rest.startswith(")") else ", "
            if before.startswith("declare"):
                return f"{before}ptr, i32{comma}{rest}"
            frame = next(iter(debug.frames(rest)), Frame(self._file, 0, 0, ""))
            number = files.setdefault(_path(frame), len(files))
            return f"{before}ptr @.kg.file.{number}, i32 {frame.line}{comma}{rest}"

        pattern = rf"^((?:declare|  )[^@\n]*(?:{'|'.join(callees)})\()(.*)"
        module = re.sub(pattern, placed, self.module, flags=re.MULTILINE)
        for path, number in files.items():
            data = path.encode(errors="surrogateescape") + b"\0"
            text = "".join(f"\\{each:02X}" for each in data)
            module += f'@.kg.file.{number} = private constant [{len(data)} x i8] c"{text}"\n'
        return module


def _definition(symbol: str, result: str, function: str, types: list[str], waits: bool) -> str:
    found = _RESULT.search(result)
    assert found, result
    width, lane = found.groups()
    returned = f"binding::Vector<{_C_TYPES[lane]}, {width}>" if width else _C_TYPES[lane]
    parameters = ["const char *file", "int line"] * waits + list(_parameters(types))
    arguments = ["file", "line"] * waits
    arguments += [f"binding::as<{each}>(a{index})" for index, each in enumerate(types)]
    if function == "async_work_group_strided_copy":  # C++ does not know the address spaces.
        function = "strided_copy_in" if "copyPU7CLlocal" in symbol else "strided_copy_out"
    call = f"{names.builtin_template(function) or f'::kg::{function}'}({', '.join(arguments)})"
    body = call if lane == "void" else f"return binding::as<{returned}>({call})"
    return f"KG_BOUND {returned} {symbol}({', '.join(parameters)}) {{ {body}; }}"


def _parameters(types: list[str]) -> Iterator[str]:
    for index, each in enumerate(types):
        is_handle = each.endswith("_t")  # An image, a sampler or an event.
        yield f"{'void *' if is_handle else f'binding::Passed<{each}>'} a{index}"


def _path(frame: Frame) -> str:
    """The compiler takes "/" for the folder of a file with a bare name."""
    return frame.file.removeprefix("/") if frame.file.count("/") == 1 else frame.file


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')
