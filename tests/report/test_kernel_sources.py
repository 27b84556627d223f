"""What the results keep of a failed build, and which of its lines are at fault."""

from pathlib import Path

import pytest

from kernelgate.report.faulty_lines import FaultyLines
from kernelgate.results.file import load_results
from kernelgate.results.kernel_source import KernelSource, kernel_sources
from kernelgate.results.model import Status
from kernelgate.toolchain.source import Source
from report.samples import failure

CONFIG = """
targets: [{name: llvm, prelude: "#define QUIRK 1", build_options: [-DWIDE]}]
suites: [./mine]
"""
KERNEL = """\
#include HEADER
kernel void scan(global int *x) {
    local int tile[N];
    put(tile, get_local_id(0));
    x[get_local_id(0)] = tile[(get_local_id(0) + 1) % N];
}
"""
TESTS = """
def test_race(device):
    defines = {"N": 8, "HEADER": '"inc/put.h"', "SALT": os.environ["MY_TOKEN"]}
    program = device.build(Path(__file__).with_name("scan.cl"), defines)
    program.scan(device.zeros(8, np.int32), global_size=8, local_size=8)

def test_header(device, tmp_path):
    (tmp_path / "bad.h").write_text("#warning harmless\\nint f(void) { return nope; }")
    try:
        device.build(["int g(void);", '#include "bad.h"'], include_dirs=[tmp_path])
    finally:
        (tmp_path / "bad.h").unlink()
"""


def faulty_lines(sources, case):
    found = FaultyLines(sources).of(case)
    return {sources[key].name: sorted(lines) for key, lines in found.items()}


def test_a_real_race_and_build_error_keep_their_headers_and_options_and_no_secret(project):
    project.write("kernelgate.yaml", CONFIG)
    project.write("mine/scan.cl", KERNEL)
    project.write(
        "mine/inc/put.h", "// 987654321\r\nvoid put(local int *t, int i) {\r\nt[i] = i; }"
    )
    project.tests(TESTS)
    ran = project.run(env={"MY_TOKEN": "987654321"})
    results = load_results(ran.out)
    cases = {case.id.partition("::")[2]: case for case in results.cases}
    program, prelude, header = (results.sources[key] for key in cases["test_race"].sources)
    assert program.options == ("-DN=8", '-DHEADER="inc/put.h"', "-DSALT=${MY_TOKEN}", "-DWIDE")
    assert (prelude.role, prelude.text, header.role) == ("prelude", "#define QUIRK 1", "header")
    assert faulty_lines(results.sources, cases["test_race"]) == {
        "inc/put.h": [3],
        "scan.cl": [4, 5],
    }
    assert faulty_lines(results.sources, cases["test_header"]) == {"bad.h": [2]}
    assert not any("987654321" in file.read_text() for file in ran.out.glob("*.*"))


def test_the_options_of_a_kernels_resources_keep_no_secret(project):
    project.write(
        "kernelgate.yaml",
        "targets: [{name: cuda, compile_only: true, arch: sm_90}]\nsuites: [./mine]",
    )
    project.tests("""
def test_builds(device):
    source = "kernel void k(global int *x) { *x = SALT; }"
    program = device.build(source, {"SALT": os.environ["MY_TOKEN"]})
    program.k(device.zeros(1, np.int32), global_size=1)
""")
    ran = project.run(env={"MY_TOKEN": "987654321"})
    assert [kernel.options for kernel in load_results(ran.out).kernels] == ["-DSALT=${MY_TOKEN}"]


def test_system_headers_and_data_are_left_out_and_so_is_bulk_that_no_message_names():
    headers = {
        "/usr/include/stdint.h": b"system",
        "/tmp/replay/usr/local/cuda-13.0/include/cuda_fp16.h": b"system",
        "/vendor/lib.h": b"system",
        "/app/table.bin": b"\0",
        "/app/bulk.h": b" " * (2 << 20),
        "/app/named.h": b" " * (2 << 20),
    }
    built = Source("", include_dirs=(Path("/app"),), options=("-isystem", "/vendor"))
    found = {Path(path): content for path, content in headers.items()}
    kept = kernel_sources(built, found, "named.h:1: error: no", str)
    assert [each.name for each in kept.values()] == ["source.cl", "named.h"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("error: /app/a/my util.h:2:1: no", {"a/my util.h": [2]}),
        ("b/my util.h(1): error: no", {"b/my util.h": [1]}),
        ("my util.h:2:1: error: no\n  2 | first();", {"a/my util.h": [2]}),
        ("template.mako:41:1: error: no", {"k.cl": [3]}),
        ("k.cl:1:1: warning: odd\nblock.cl:1:1: error: no\nk.cl:900:1: error: no", {}),
    ],
)
def test_a_line_is_found_as_each_compiler_names_it(message, expected):
    texts = {
        "k.cl": 'one();\n#line 41 "template.mako"\nthree();',
        "a/my util.h": "\nfirst();",
        "b/my util.h": "\nsecond();",
    }
    sources = {name: KernelSource(name, text) for name, text in texts.items()}
    case = failure("s/t.py::t", message, Status.BUILD_ERROR, sources=tuple(sources))
    assert faulty_lines(sources, case) == expected
