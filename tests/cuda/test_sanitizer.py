"""What `sanitize` does on cuda that can be seen with no GPU."""

from functools import partial
from pathlib import Path

import pytest

from kernelgate.backends import descriptors
from kernelgate.backends.cuda import Options
from kernelgate.backends.cuda.compile import compile_source
from kernelgate.backends.cuda.sanitizer.line_table import read_rows, users_line
from kernelgate.backends.cuda.sanitizer.log import BANNER, read_log
from kernelgate.config.model import Target
from kernelgate.device.host import DeviceHost
from kernelgate.errors import ConfigError, DeviceLost, SanitizerFinding
from kernelgate.matrix import load_matrix
from kernelgate.toolchain.dialect.translate import INCLUDE_DIR
from kernelgate.toolchain.source import Source

FAULTS = Path(__file__).with_name("kernels") / "hidden_faults.cl"
BLUR = "kg::user::blur(const float *, float *)"

# In the form that compute-sanitizer 2025.3 writes.
STRAY_READ = f"""\
Invalid __global__ read of size 4 bytes
    at T3 kg::vload<(int)2, float, kg::vec<float, (int)2>>(const T2 *)+0x80 in load_store.hpp:8
    by thread (7,0,0) in block (1,0,0)
    Access to 0x7f0000000040 is out of bounds
    and is 1 bytes after the nearest allocation at 0x7f0000000000 of size 64 bytes
        Device Frame: {BLUR}+0x80 in my blur.cl:12
        Device Frame: kernelgate_entry_blur+0x10 in entry points:1
"""
UNWRITTEN = f"""\
Uninitialized __global__ memory read of size 4 bytes
    at {BLUR}+0x90 in my blur.cl:12
    by thread (0,0,0) in block (0,0,0)
    Address 0x7f0000000400
        Device Frame: kernelgate_entry_blur+0x10 in entry points:1
"""
RACE = f"""\
Error: Race reported between Write access at {BLUR}+0x170 in my blur.cl:12
    and Read access at {BLUR}+0x180 in my blur.cl:14 [256 hazards]
"""
DIVERGENCE = f"""\
Barrier error detected. Divergent thread(s) in block.
    at kg::platform::barrier(const char *, int)+0x220 in platform.hpp:30
    by thread (0,0,0) in block (0,0,0)
        Device Frame: {BLUR}+0x1f0 in my blur.cl:12
        Device Frame: kernelgate_entry_blur+0x10 in entry points:1
"""


def log_of(*reports):
    lines = [line for report in reports for line in report.split("\n")]
    return BANNER + "".join(f"========= {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("report", "kind"),
    [
        (STRAY_READ, "out-of-bounds read"),
        (STRAY_READ.replace("read", "write", 1), "out-of-bounds write"),
        (STRAY_READ.replace("out of bounds", "misaligned"), "misaligned access"),
        (UNWRITTEN, "uninitialised read"),
        (RACE, "data race"),
        (RACE.replace("Error", "Warning"), "data race"),
        (DIVERGENCE, "divergent barrier"),
        (f"Some new fault.\n    at {BLUR}+0x10 in my blur.cl:12\n", "Some new fault"),
    ],
)
def test_the_first_report_gives_its_kind_its_kernel_and_the_users_line(report, kind):
    finding = read_log(log_of(report, UNWRITTEN.replace(":12", ":99")), None, {"my blur.cl"})
    assert type(finding) is SanitizerFinding
    assert str(finding).startswith(f"{kind} in kernel 'blur' at my blur.cl:12\n")
    assert str(finding).endswith(report.rstrip())


def test_only_silence_is_clean():
    assert read_log(BANNER, "blur", ()) is None
    trouble = read_log(log_of("Internal Sanitizer Error: out of memory"), "blur", ())
    assert type(trouble) is DeviceLost
    assert "out of memory" in str(trouble)


@pytest.mark.parametrize(
    ("kernel", "in_header", "in_kernel", "report"),
    [
        ("race_in_builtin", "= data[i]", "vstore2", "Error: Race reported at f()+{} in {}:{}"),
        ("race_in_builtin", "V vload(", "vload2", "Error: Race reported at f()+{} in {}:{}"),
        ("skipped_barrier", "platform::barrier(", "// skipped", "Barrier error\n    at f+{}"),
    ],
)
def test_the_cubin_gives_the_line_where_the_tool_names_none_of_the_users(
    kernel, in_header, in_kernel, report
):
    def text_at(file, line):
        paths = [FAULTS] if file == FAULTS.name else INCLUDE_DIR.rglob(file)
        return "".join(path.read_text().splitlines()[line - 1] for path in paths)

    source = Source(FAULTS.read_text(), path=FAULTS, options=("-lineinfo",))
    cubin, symbol = compile_source(source).cubin, f"kernelgate_entry_{kernel}"
    look_up = partial(users_line, cubin, symbol, user_files={FAULTS.name})
    stacks = {row.offset: row.stack for row in read_rows(cubin)[symbol]}
    blamed = set()
    for offset, stack in stacks.items():  # The optimiser interleaves the two calls.
        if any(in_header in text_at(*place) for place in stack[:2]):
            log = log_of(report.format(hex(offset), *stack[0]))
            headline = str(read_log(log, kernel, {FAULTS.name}, look_up)).splitlines()[0]
            blamed.add(int(headline.rpartition(f"{FAULTS.name}:")[2]))
    (line,) = blamed
    assert in_kernel in text_at(FAULTS.name, line)


def targets(folder, keys):
    config = folder / "kernelgate.yaml"
    config.write_text(f"targets: [{{name: gpu, backend: cuda, {keys}}}]")
    matrix = load_matrix(config, descriptors(), environ={}, cwd=folder)
    return {each.name: each.options.tools for each in matrix.targets}


def test_each_tool_becomes_a_target(tmp_path):
    tools = ("memcheck", "racecheck", "initcheck", "synccheck")
    assert targets(tmp_path, "sanitize: true") == {f"gpu-{tool}": (tool,) for tool in tools}
    assert list(targets(tmp_path, "sanitize: true, tools: [racecheck]")) == ["gpu-racecheck"]
    assert targets(tmp_path, "sanitize: true, tools: memcheck") == {"gpu": ("memcheck",)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("tools: memcheck", "needs 'sanitize: true'"),
        ("sanitize: true, tools: []", "is empty"),
        ("sanitize: true, tools: [leakcheck]", "racecheck"),
    ],
)
def test_bad_tools_are_refused(tmp_path, keys, message):
    with pytest.raises(ConfigError, match=message):
        targets(tmp_path, keys)


def discover(folder, script=None):
    if script:
        tool = folder / "compute-sanitizer"
        tool.write_text(f'#!/bin/sh\nlog="${{1#--log-file=}}"\n{script}\n')
        tool.chmod(0o755)
    env = {"PATH": str(folder), "CUDA_HOME": str(folder)}
    host = DeviceHost(Target("gpu", "cuda", Options(tools=("memcheck",)), env=env, sanitize=True))
    found = host.discovery
    host.stop()
    assert found.device is None
    return found


def test_a_missing_tool_makes_the_target_unavailable(tmp_path):
    found = discover(tmp_path)
    assert found.reason.startswith("compute-sanitizer is not on PATH")
    assert "CUDA toolkit" in found.remedy


@pytest.mark.parametrize("then", ['while [ "${1#--}" != "$1" ]; do shift; done; "$@"', "exit 255"])
def test_a_tool_that_refuses_the_device_makes_the_target_unavailable(tmp_path, then):
    found = discover(tmp_path, f'echo "========= Error: Device not supported" > "$log"\n{then}')
    assert "Device not supported" in found.reason
