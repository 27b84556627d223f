"""A target's `prelude`, on real compilers."""

import subprocess
import sys

import pytest

CONFIG = """
targets:
  - {name: llvm, prelude: "faults/off by one.h"}
  - {name: opencl-cpu, prelude: "faults/off by one.h"}
  - {name: inline, backend: llvm, prelude: "#define STEP 1"}
  - {name: nv, backend: cuda, compile_only: true, arch: sm_90, prelude: "faults/off by one.h"}
suites: [./mine]
"""
TESTS = """
def check(device, program):
    out = device.empty(1, np.int32)
    program.k(out, global_size=1)
    kernelgate.assert_close(out.get(), np.int32([1]), ulp=0)

def test_portable(device):
    check(device, device.build("kernel void k(global int *o) { *o = STEP; }", {"BASE": 1}))

@pytest.mark.not_on("opencl")
def test_cuda(device):
    source = 'extern "C" __global__ void k(int *o) { *o = STEP; }'
    check(device, device.build(source, {"BASE": 1}, language="cuda"))

def test_broken(device):
    device.build("kernel void k() {\\n  undeclared = 1;\\n}")
"""
PIGLIT = """/*!
[config]
kernel_name: k
dimensions: 1
global_size: 1 0 0
build_options: -DBASE=1
[test]
name: step
arg_out: 0 buffer int[1] 1
!*/
kernel void k(global int *o) { *o = STEP; }
"""


@pytest.fixture
def faulty(project):
    project.write("kernelgate.yaml", CONFIG)
    project.write("faults/off by one.h", '#include "error.h"\n#define STEP (BASE + ERROR) \\')
    project.write("faults/error.h", "#define ERROR 1")
    project.tests(TESTS)
    return project


def test_it_reaches_every_program_and_moves_no_line(faulty):
    ran = faulty.run()
    for target, status in {"llvm": "fail", "inline": "pass", "nv": "compiled"}.items():
        assert ran.statuses(target)["test_portable"] == ran.statuses(target)["test_cuda"] == status
    assert ran.statuses("opencl-cpu")["test_portable"] == "fail"
    for target in ("llvm", "opencl-cpu"):
        assert "source.cl:2:" in ran.cases(target)["test_broken"]["message"]
    for report in ("summary.md", "junit.xml", "index.html"):
        assert "off by one.h" in (ran.out / report).read_text()

    faulty.write("faults/error.h", "#define ERROR 0")
    assert faulty.run("-k", "not broken").code == 0


def test_it_may_have_page_breaks(faulty):
    faulty.write("faults/off by one.h", "\f\n#define\vSTEP BASE")
    assert faulty.run("--target", "llvm", "-k", "portable").code == 0


def test_it_reaches_piglit_files(faulty):
    faulty.write("programs/step.cl", PIGLIT)
    faulty.write("faults/off by one.h", "#define STEP (BASE + 1)")
    ran = faulty.run("--target", "opencl-cpu", "--suite", "./programs")
    assert set(ran.statuses("opencl-cpu").values()) == {"fail"}


def test_a_repro_folder_keeps_it(faulty):
    case = "mine/test_it.py::test_portable"
    faulty.run("--target", "opencl-cpu", "--case", case)
    assert faulty.command("repro", "reports/latest", case, "--out", "bug").code == 0
    faulty.write("faults/error.h", "#define ERROR 0")
    assert subprocess.run([sys.executable, faulty.root / "bug/repro.py"]).returncode == 1


def test_a_changed_one_stops_a_resume(faulty):
    faulty.run("--target", "inline", "-k", "portable")
    faulty.write("faults/off by one.h", "")
    ran = faulty.run("--target", "inline", "-k", "portable", "--resume")
    assert ran.code == 2
    assert "had another config" in ran.output


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("absent.h", "absent.h is not a file"),
        ("#define A", "quote text"),
        ("typedef int cell;", "text needs several lines"),
        ("binary.h", "save it as UTF-8"),
    ],
)
def test_one_that_cannot_be_read_is_refused_with_its_line(project, value, cause):
    project.write("binary.h", "\x7fELF\2\1\1\0")
    project.write("kernelgate.yaml", f"targets:\n  - name: llvm\n    prelude: {value}\n")
    ran = project.run()
    assert ran.code == 2
    assert "kernelgate.yaml:3" in ran.output
    assert cause in ran.output
