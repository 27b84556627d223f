"""The stand-in nvcc, as build files call it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from kernelgate.errors import ArgumentError
from kernelgate.nvcc import toolkit
from kernelgate.nvcc.command import main
from kernelgate.nvcc.flags import Flags
from kernelgate.nvcc.settings import Settings

PARTS = Path(__file__).with_name("parts")
PRINTED = [
    *("statics 200 100", "linked 30", "architectures 800 0", "managed 4", "devices 1"),
    *("math 0.25", "openmp 7 10100 100 12"),
]
KERNEL = (
    "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); return cudaGetLastError(); }\n"
)

needs_gcc = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


@pytest.fixture
def nvcc(tmp_path, monkeypatch, capfd):
    """Gives the exit code and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        return main([str(each) for each in words]), capfd.readouterr().err

    return run


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("-c -o a.o -O3", "--compile --output-file=a.o --optimize 3"),
        ("-Ia -I b -DX=1 -D=Y", "--include-path a,b --define-macro=X=1,Y"),
        ("-lm -l rt -lineinfo -lib", "--library=m,rt --generate-line-info --lib"),
        ("-Xcompiler -a -Xcompiler=-b -m64", "--compiler-options -a,-b --m64"),
        ("-gencode=arch=compute_80,code=sm_80", "--generate-code arch=compute_80,code=sm_80"),
    ],
)
def test_spellings_agree(short, long):
    assert Flags.parse(short.split()) == Flags.parse(long.split())


def test_an_options_file_may_have_quotes_a_byte_order_mark_and_windows_line_ends(tmp_path):
    (file := tmp_path / "flags").write_bytes(b'\xef\xbb\xbf-I"a b"\r\n-DPAIR=1\\\\,2\r\n')
    assert Flags.parse(["--options-file", str(file)]).given == (("I", "a b"), ("D", "PAIR=1,2"))
    file.write_text(f"-optf {file}")
    with pytest.raises(ArgumentError, match="includes itself"):
        Flags.parse(["-optf", str(file)])


@pytest.mark.parametrize("flag", ["-fPIC", "--no-such", "-ptx", "--cubin", "-dryrun", "-o"])
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(nvcc, flag):
    status, said = nvcc("a.cu", flag)
    assert status == 1
    assert flag in said


def test_unknown_flags_are_forwarded_on_request():
    flags = Flags.parse(["-fPIC", "-Wl,-rpath,a b", "-forward-unknown-to-host-compiler"])
    assert flags.for_host_compiler == ["-fPIC", "-Wl,-rpath,a b"]


@needs_gcc
@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_cmake_builds_a_program_of_separately_compiled_parts(tmp_path):
    path = f"{toolkit.prepare(Settings()) / 'bin'}:{os.environ['PATH']}"
    run("cmake", "-S", PARTS, "-B", tmp_path, env={**os.environ, "PATH": path, "CUDACXX": "nvcc"})
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "main") == PRINTED
    assert str(PARTS / "parts.h") in (tmp_path / "CMakeFiles/main.dir/main.cu.o.d").read_text()


@needs_gcc
def test_another_libcudart_is_never_linked(nvcc, tmp_path):
    Path("a.cu").write_text(KERNEL)
    assert nvcc("-c", "a.cu", "-arch=sm_35")[0] == 0
    names = ["__cudaRegisterFunction", "__cudaPushCallConfiguration", "cudaLaunchKernel"]
    names += ["__cudaPopCallConfiguration", "cudaGetLastError"]
    Path("other.c").write_text("".join(f"int {each}() {{ return 35; }}\n" for each in names))
    run("gcc", "-shared", "other.c", "-o", "libcudart.so")

    others = ["-L.", "-lcudart", tmp_path / "libcudart.so", "-Xlinker", "-l:libcudart.so"]
    assert nvcc("a.o", *others, "-run")[0] == 0

    with pytest.raises(AssertionError, match="link_with_kernelgates_cudart"):
        run("g++", "a.o", "-L.", "-lcudart")
    run("g++", "a.o", f"-L{toolkit.prepare(Settings()) / 'lib64'}", "-lcudart")
    run("./a.out")


@needs_gcc
def test_a_shared_library_may_lack_its_own_functions_but_none_of_cudas(nvcc):
    calls = "int elsewhere(void), cufftPlan1d(void);\nint f(void) { return NAME(); }\n"
    Path("a.c").write_text(calls)
    assert nvcc("-shared", "-Xcompiler", "-fPIC", "-DNAME=elsewhere", "a.c")[0] == 0
    status, said = nvcc("-shared", "-Xcompiler", "-fPIC", "-DNAME=cufftPlan1d", "a.c", "-lcufft")
    assert status == 1
    assert "does not have cufftPlan1d" in said


@needs_gcc
def test_an_error_in_host_code_has_its_line(nvcc):
    Path("a.cu").write_text("#ifndef __CUDA_ARCH__\nint x = missing;\n#endif\n")
    status, said = nvcc("-c", "a.cu")
    assert status == 1
    assert "a.cu:2:9: error: use of undeclared identifier 'missing'" in said
    assert not Path("a.o").exists()
