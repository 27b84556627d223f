"""Edits the IR of clang's host pass, so that it registers our image, and makes an object of it.

The image is added here, and not by clang, so that the two passes can run side by side.
"""

import re
from collections.abc import Iterator, Sequence

from kernelgate.backends.llvm.pipeline import Pipeline
from kernelgate.backends.llvm.references import FUNCTION, GLOBAL
from kernelgate.errors import BuildError
from kernelgate.toolchain.compiler import MemoryFile

#: With this, clang writes the function that registers kernels and variables.
FLAGS = ("-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/null")
#: The name of the function that gives a relocatable object its image. A device link defines it.
LINKED = "kernelgate_device_link_"

_REGISTER = "@__cuda_register_globals"
_CLANGS_OWN = re.compile(
    r"^define [^\n]*@__cuda_module_[cd]tor\(.*?^}$"
    r"|^@(?:__cuda_fatbin_wrapper|__fatbinwrap\w+) = [^\n]*"
    r'|^@\d+ = [^\n]* section "(?:\.nv_fatbin|__nv_relfatbin|__nv_module_id)"[^\n]*',
    re.MULTILINE | re.DOTALL,
)
_CONSTRUCTOR = "i32 65535, ptr @__cuda_module_ctor,"
_MANAGED = re.compile(rf'^({GLOBAL}) = .*, section "kg_managed"', re.MULTILINE)
_CONSTANT_ADDRESS = re.compile(
    r"\b(getelementptr(?: inbounds| nuw| nusw)*|ptrtoint) \(([^()]*%kg\.managed\.\d+[^()]*)\)"
)
_LABEL = re.compile(r"(?:[-\w.$]+:.*\n)?")


def with_image(module: str, image: MemoryFile) -> str:
    return _registering(module, _loader(image), "@kg.image")


def with_relocatable_code(module: str, name: str, section: str, code: MemoryFile) -> str:
    """The linker drops the section, which only a device link reads."""
    kept = _assembly(f'.pushsection {section},"e"', f'.incbin "{code.path}"', ".popsection")
    return _registering(module, f"{kept}\ndeclare ptr @{LINKED}{name}()", f"@{LINKED}{name}")


def device_link(names: Sequence[str], image: MemoryFile) -> str:
    """The module that gives all these objects one image."""
    aliases = [f"@{LINKED}{each} = hidden alias ptr (), ptr @kg.image" for each in names]
    return "\n".join([_loader(image), *aliases])


def _loader(image: MemoryFile) -> str:
    """Defines `@kg.image`, which registers the image once. Its wrapper is laid out as nvcc's."""
    lines = (".pushsection .rodata", ".balign 16", "kg.blob:", f'.incbin "{image.path}"')
    return f"""{_assembly(*lines, ".popsection")}
@kg.blob = external hidden constant i8
@kg.wrapper = internal constant {{i32, i32, ptr, ptr}}
  {{i32 1180844977, i32 1, ptr @kg.blob, ptr null}}
@kg.handle = internal global ptr null
declare ptr @link_with_kernelgates_cudart(ptr, ptr)
define internal ptr @kg.image() {{
  %handle = call ptr @link_with_kernelgates_cudart(ptr @kg.handle, ptr @kg.wrapper)
  ret ptr %handle
}}
"""


def make_object(pipeline: Pipeline, module: str, flags: Sequence[str] = ()) -> bytes:
    made = pipeline.clang(module, [*flags, "-fno-sanitize=all", "-w", "-c", "-x", "ir"])
    if not made.succeeded:
        raise BuildError(made.log)
    return made.stdout


def _registering(module: str, definitions: str, image: str) -> str:
    module = _with_managed_variables(module)
    if _CONSTRUCTOR not in module:  # It has no kernel and no variable.
        return f"{module}\n{definitions}"
    # As under nvcc, a constructor of the program's may launch a kernel.
    module = module.replace(_CONSTRUCTOR, _CONSTRUCTOR.replace("65535", "101"))
    register = f"call void {_REGISTER}(ptr %handle)" if _REGISTER in module else ""
    return f"""{_CLANGS_OWN.sub("", module)}
{definitions}
define internal void @__cuda_module_ctor() {{
  %handle = call ptr {image}()
  {register}
  ret void
}}
"""


def _assembly(*lines: str) -> str:
    return "\n".join('module asm "' + each.replace('"', "\\22") + '"' for each in lines)


def _with_managed_variables(module: str) -> str:
    """Host code gets the variable that kernels use, in place of the one that stands for it."""
    if not (managed := set(_MANAGED.findall(module))):
        return module

    def function(found: re.Match[str]) -> str:
        if _REGISTER in found[1]:
            return found[0]
        values: dict[str, str] = {}

        def computed(instruction: str) -> str:
            return values.setdefault(instruction, f"%kg.managed.{len(values)}")

        def address(name: re.Match[str]) -> str:
            call = f"call ptr @kernelgate_managed_variable(ptr {name[0]})"
            return computed(call) if name[0] in managed else name[0]

        body, count = re.sub(GLOBAL, address, found[2]), 1
        while count:  # What was a constant expression becomes an instruction.
            body, count = _CONSTANT_ADDRESS.subn(lambda it: computed(f"{it[1]} {it[2]}"), body)
        start = next(_LABEL.finditer(body)).end()
        return "".join([found[1], "\n", body[:start], *_assigned(values), body[start:], "}"])

    return f"{FUNCTION.sub(function, module)}\ndeclare ptr @kernelgate_managed_variable(ptr)\n"


def _assigned(values: dict[str, str]) -> Iterator[str]:
    return (f"  {name} = {instruction}\n" for instruction, name in values.items())
