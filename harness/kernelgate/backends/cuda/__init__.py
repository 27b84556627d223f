"""The cuda backend: NVRTC or nvcc compiles a kernel, and PyCUDA runs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from kernelgate.backends.common_gates import COMMON_GATES, IMAGE_GATES
from kernelgate.backends.cuda.architecture import EXTENSIONS, Architecture, respell_version
from kernelgate.backends.cuda.sanitizer import TOOLS, Tool, prepare
from kernelgate.backends.cuda.visibility import EXPOSURE
from kernelgate.config.facts import FactKind
from kernelgate.config.model import Descriptor, Mode, Target
from kernelgate.toolchain.build_options import keep_architecture


@dataclass(frozen=True)
class Options:
    #: An index in the driver's order, or part of a name. Default: the first that will do.
    device: int | str | None = None
    #: Parts of the names of devices that are never taken.
    exclude: tuple[str, ...] = ()
    #: What a compile-only target compiles for. Each is kept in NVRTC's spelling: sm_90a.
    arch: tuple[str, ...] = ()
    #: compute-sanitizer's tools, for `sanitize`. It runs one at a time, so each is a target.
    tools: tuple[Tool, ...] = TOOLS

    def __post_init__(self) -> None:
        object.__setattr__(self, "arch", tuple(str(Architecture.parse(a)) for a in self.arch))


def check(target: Target) -> None:
    options = target.options or Options()
    if options.tools != TOOLS and not target.sanitize:
        raise ValueError("'tools' needs 'sanitize: true'")
    if options.arch and not target.compile_only:
        raise ValueError("'arch' needs 'compile_only: true'; a GPU gets code for its own")
    if target.compile_only and not options.arch:
        raise ValueError("a compile-only cuda target needs 'arch', as in 'arch: [sm_75, sm_90]'")
    if target.compile_only and (options.device is not None or options.exclude):
        raise ValueError("a compile-only target uses no GPU, so it takes no 'device' or 'exclude'")
    for arch in options.arch:
        keep_architecture(target.build_options, arch)


def apply_environment(target: Target, environ: Mapping[str, str]) -> tuple[list[Target], list[str]]:
    """`CUDA_DEVICE`, PyCUDA's variable, chooses for a target that names no device."""
    value = environ.get("CUDA_DEVICE", "").strip()
    options = target.options or Options()
    if not value or options.device is not None or target.compile_only:
        return [target], []
    chosen = replace(options, device=int(value) if value.isdecimal() else value)
    note = f"CUDA_DEVICE={value} chooses the device of target {target.name}"
    return [replace(target, options=chosen)], [note]


def compile_only_twin(target: Target, facts: Mapping[str, str]) -> Target:
    options = Options(arch=(facts["compute"],))
    return replace(target, options=options, compile_only=True, sanitize=False, workers=None)


DESCRIPTORS = (
    Descriptor(
        name="cuda",
        driver=f"{__name__}.driver",
        needs=(
            "`pip install cuda-bindings pyelftools ziglang`, NVRTC with CUDA's headers and,"
            " to launch, PyCUDA and a driver. Host code needs nvcc and g++, and a"
            " sanitizer's finding compute-sanitizer"
        ),
        options=Options,
        facts={"compute": FactKind.VERSION, "cuda": FactKind.VERSION, "nvrtc": FactKind.VERSION},
        gates={
            "fp16": ("compute >= 5.3",),
            "fp64": ("compute >= 1.3",),
            "int32_atomics": ("compute >= 1.2",),
            "int64_atomics": ("compute >= 3.5",),
            "int8": ("compute >= 6.1",),
            "bf16": ("compute >= 8.0",),
            "fp8": ("compute >= 8.9",),
            "tensor_cores": ("compute >= 7.0",),
            "subgroups": ("compute >= 7.0",),
            "c11_atomics": ("compute >= 7.0",),
            "ordered_atomics": ("compute >= 7.0",),
            "work_group_functions": ("compute >= 7.0",),
            **IMAGE_GATES,
            **COMMON_GATES,
        },
        features=frozenset(EXTENSIONS),
        respell_version=respell_version,
        apply_environment=apply_environment,
        split_on="arch",
        check=check,
        modes=frozenset({Mode.RUN, Mode.COMPILE, Mode.SANITIZE}),
        split_sanitized_on="tools",
        prepare=prepare,
        compile_only_twin=compile_only_twin,
        exposure=EXPOSURE,
        languages=lambda target: ("opencl", "cuda"),
    ),
)
