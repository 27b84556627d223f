"""Made-up results for the reports to render. Reports are pure, so no device is needed."""

from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st

from kernelgate import Accuracy
from kernelgate.results.kernel_source import KernelSource
from kernelgate.results.model import (
    Case,
    DeviceRecord,
    GateRecord,
    IgnoredDevice,
    Results,
    Run,
    Status,
    TargetRecord,
    TargetState,
    Verdict,
)

HOSTILE = (
    "<script>window.hacked=1</script><!-- ]]> &amp; [bold]x[/nope] a|b `tick` ``` @octocat "
    "[link](https://example.invalid) :smile: \x1b[31mred\x1b[0m \x1b]0;title\x07 "
    "\x00\x0b\x9b \udcff \ud800 \uffff é 日本"
)
#: Any code points, lone surrogates too, mixed with what means something in one of the formats.
ANY_TEXT = st.lists(
    st.characters(exclude_categories=())
    | st.sampled_from(
        [*"<>&\"'`|\\*_#[]\n\r\t \x00\x1b\x85\ud800\udcff\ufffe", "```", "]]>", "<b>"]
    ),
    min_size=1,
    max_size=12,
).map("".join)
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)

SOURCE = """\
__kernel void count(__global int *total) {
    int *plain = (int *)total;
    atomic_add(plain, 1);
}
"""
BUILD_LOG = """\
count.cl did not build
count.cl:2:18: error: casting '__global int *' to type 'int *' changes address space of pointer
    int *plain = (int *)total;
                 ^~~~~~~~~~~~"""

LLVM = TargetRecord(
    "llvm",
    "llvm",
    TargetState.READY,
    device=DeviceRecord("x86-64 host", "cpu", "clang 22"),
    gates=(GateRecord("fp16", True, "always open on llvm"),),
)
POCL = TargetRecord(
    "opencl-cpu",
    "opencl-cpu",
    TargetState.READY,
    device=DeviceRecord(
        "pthread-haswell",
        "cpu",
        "PoCL 3.1",
        platform="Portable Computing Language",
        facts={"name": "pthread-haswell", "opencl": "3.0", "max_group_size": "4096"},
        features=("cl_khr_fp64", "cl_khr_int64_base_atomics"),
    ),
    gates=(
        GateRecord("fp16", False, "the device lacks cl_khr_fp16"),
        GateRecord("fp64", True, "the device has cl_khr_fp64"),
    ),
    ignored=(IgnoredDevice("Clover", "opencl is 1.1, which is below 1.2"),),
)
CUDA = TargetRecord(
    "cuda",
    "cuda",
    TargetState.UNAVAILABLE,
    reason="PyCUDA is not installed",
    remedy="pip install 'kernelgate[cuda]'",
    optional=True,
)


def failure(id, message, status=Status.FAIL, target="opencl-cpu", **fields):
    return Case(id, target, status, Verdict.REGRESSION, 0.25, message, **fields)


def green_results():
    cases = []
    for suite, size in {"runtime": 12, "atomics": 8, "fp16": 4}.items():
        for number in range(size):
            id = f"{suite}/test_{suite}.py::test_it[{number}]"
            passed = Case(id, "llvm", Status.PASS, Verdict.OK, 0.012)
            on_pocl = replace(passed, target="opencl-cpu")
            if suite == "fp16":
                on_pocl = Case(id, "opencl-cpu", Status.SKIP, Verdict.OK, 0.0, "no fp16", "fp16")
            cases += [passed, on_pocl, Case(id, "cuda", Status.NOT_RUN, Verdict.UNAVAILABLE)]
    return Results((LLVM, POCL, CUDA), tuple(cases), Run("0.1.0", "2026-01-02T03:04:05Z", 3.2))


def red_results():
    green = green_results()
    odd = "runtime/test_odd.py::test_"
    cases = [
        failure(
            "runtime/test_math.py::test_accuracy[sin-float2]",
            "412 of 65,536 values are beyond 4 ULP\nworst at [17]: expected 0.5, got 0.25",
        ),
        *(
            failure(
                f"atomics/test_count.py::test_count[{number}]",
                BUILD_LOG,
                Status.BUILD_ERROR,
                sources=("abc",),
                log="test_count.py:9: in test_count",
            )
            for number in range(100)
        ),
        failure(
            f"{odd}crash", "died of SIGSEGV in scatter", Status.CRASH, "llvm", log="last words"
        ),
        failure("vision/test_broken.py", "ImportError: no module named nms", Status.ERROR, None),
        Case(f"{odd}fixed", "llvm", Status.PASS, Verdict.FIXED),
        Case(f"{odd}known", "llvm", Status.FAIL, Verdict.KNOWN, message="rounds to zero"),
        Case(f"{odd}flaky", "llvm", Status.PASS, Verdict.FLAKY, message="passed on attempt 2"),
        Case(f"{odd}compiled", "llvm", Status.COMPILED, Verdict.OK),
        Case(f"{odd}own_skip", "llvm", Status.SKIP, Verdict.OK, message="needs 8 GB"),
        Case(f"{odd}cut_off", "llvm"),
    ]
    return replace(
        green,
        cases=(*green.cases, *cases),
        run=replace(green.run, seed=7),
        sources={"abc": KernelSource("count.cl", SOURCE)},
    )


def hostile_results(text=HOSTILE):
    """One text in every field that a driver or a user can fill."""
    ready = TargetRecord(
        text,
        text,
        TargetState.READY,
        device=DeviceRecord(text, text, text, text, text, {text: text}, (text,)),
        gates=(GateRecord(text, None, text),),
        ignored=(IgnoredDevice(text, text),),
        warnings=(text,),
        problems=(text,),
    )
    absent = TargetRecord(f"2{text}", text, TargetState.UNAVAILABLE, text, remedy=text)
    lines = f"{text}\n```\n</pre></script>{text}"
    cases = (
        failure(f"a|`b<i>/t.py::{text}", lines, Status.CRASH, text, log=lines, sources=("k",)),
        Case(f"{text}::skip", text, Status.SKIP, Verdict.OK, message=text, gate=text),
        Case(f"{text}::known", text, Status.FAIL, Verdict.KNOWN, message=text),
    )
    run = Run(text, config=text, suites_hash=text, notes=(text,))
    return Results((ready, absent), cases, run, {"k": KernelSource(text, lines)})


def with_cases(*cases):
    """The green run, and these cases too."""
    green = green_results()
    return replace(green, cases=(*green.cases, *cases))


def cuda_required():
    return replace(green_results(), targets=(LLVM, POCL, replace(CUDA, optional=False)))


def accuracy(worst, **fields):
    usual = {"function": "sin", "type": "float", "bound": 4.0, "worst_input": ("0x1p+3",)}
    return Accuracy(worst=worst, **usual | fields)


def measuring(record, target="llvm"):
    """A case that fails if its record is beyond the bound."""
    id = f"builtins/test_math.py::test_it[{record.function}-{record.type}{record.width}]"
    result = (Status.FAIL, Verdict.REGRESSION) if record.beyond else (Status.PASS, Verdict.OK)
    return Case(id, target, *result, accuracy=(record,))
