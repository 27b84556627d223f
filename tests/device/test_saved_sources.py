"""Kernel and piglit files mean the same however an editor saved them."""

import numpy as np
import pytest

from kernelgate.device.sources import make_source, split_options
from kernelgate.errors import ArgumentError
from kernelgate.piglit.header import is_piglit_file, read_program_test
from kernelgate.piglit.model import HeaderError
from kernelgate.toolchain.source import Language

TIDY = """\
/*!
[config]
kernel_name: k
[test]
arg_out: 0 buffer int[1] 42
!*/
// Café
#define TWICE(x) \\
    (2 * (x))
kernel void k(global int *y) { y[0] = TWICE(21); }
"""
SAVED = {
    **{name: TIDY.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    "crlf": TIDY.replace("\n", "\r\n").encode(),
    "cr": TIDY.replace("\n", "\r").encode(),
    "ctrl-z": f"{TIDY}\x1a".encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_makes_no_difference(tmp_path, way):
    (file := tmp_path / "k.cl").write_bytes(SAVED[way])
    assert make_source(file, None, {}, (), ()).text == TIDY
    assert is_piglit_file(file)
    assert read_program_test(file).program == TIDY


@pytest.mark.parametrize("target", ["llvm", "opencl-cpu"])
def test_a_file_from_an_old_editor_runs(device_on, tmp_path, target):
    (file := tmp_path / "K.CL").write_bytes(SAVED["cr"])
    device = device_on(target)
    y = device.empty(1, np.int32)
    device.build(str(file)).k(y, global_size=1)
    assert y.get()[0] == 42


@pytest.mark.parametrize(
    ("target", "name", "head"),
    [
        ("llvm", "k.cl", b"kernel void k(global char *y) { constant"),
        ("llvm", "k.cu", b"__global__ void k(char *y) { const"),
        ("opencl-cpu", "k.cl", b"kernel void k(global char *y) { constant"),
    ],
)
def test_a_kernel_reaches_the_compiler_with_its_bytes(device_on, tmp_path, target, name, head):
    text = "é€\u2028".encode() + b"\xe9\x81"
    body = b' char *text = "%s"; for (int i = 0; i < %d; i++) y[i] = text[i]; }' % (text, len(text))
    (file := tmp_path / name).write_bytes(b"// Caf\xe9\n" + head + body)
    device = device_on(target)
    y = device.empty(len(text), np.int8)
    device.build(file).k(y, global_size=1, local_size=1)
    assert y.get().tobytes() == text


def test_a_report_marks_only_the_bytes_that_are_not_utf_8(tmp_path):
    (file := tmp_path / "k.cl").write_bytes(b"// Caf\xe9, caf\xc3\xa9")
    assert make_source(file, None, {}, (), ()).readable_text == "// Caf\ufffd, café"


@pytest.mark.parametrize("content", [TIDY.encode("utf-16-le"), TIDY.encode("utf-16")[:-1]])
def test_utf_16_that_is_unmarked_or_cut_short_is_named(tmp_path, content):
    (file := tmp_path / "k.cl").write_bytes(content)
    with pytest.raises(ArgumentError, match=r"UTF-16.*save it as UTF-8"):
        make_source(file, None, {}, (), ())


def test_a_suffix_may_be_in_capitals(tmp_path):
    for name in ("K.CU", "K.CL", "K.PROGRAM_TEST"):
        (tmp_path / name).write_text(TIDY)
    assert make_source(str(tmp_path / "K.CU"), None, {}, (), ()).language is Language.CUDA
    assert is_piglit_file(tmp_path / "K.PROGRAM_TEST")
    assert len(read_program_test(tmp_path / "K.CL").tests) == 1


def test_a_nul_is_refused_since_a_driver_would_stop_there(tmp_path):
    (file := tmp_path / "k.cl").write_text(TIDY.replace("Café", "\0"))
    with pytest.raises(ArgumentError, match=r"line 7 has the character U\+0000"):
        make_source(file, None, {}, (), ())
    with pytest.raises(HeaderError, match=r"line 7 has the character U\+0000"):
        read_program_test(file)


def test_the_binary_twin_that_macos_leaves_is_no_piglit_file(tmp_path):
    (file := tmp_path / "._k.cl").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X\xb0")
    assert not is_piglit_file(file)


def test_options_with_an_open_quote_name_the_cause():
    with pytest.raises(ArgumentError, match="no closing quotation"):
        split_options("-DNAME='a b")


def test_a_cuda_header_is_built_as_cuda(device_on, tmp_path):
    file = tmp_path / "k.cuh"
    file.write_text("#ifndef __OPENCL_VERSION__\n__global__ void k(int *y) { *y = 42; }\n#endif\n")
    y = device_on("llvm").empty(1, "int32")
    device_on("llvm").build(str(file)).k(y, global_size=1, local_size=1)
    assert y.get()[0] == 42
    with pytest.raises(ArgumentError, match=r"k\.cuh is CUDA source"):
        device_on("opencl-cpu").build(file)


@pytest.mark.parametrize("name", ["k.h", "k.hpp", "k.c", "k.inc", "k.cu.in"])
@pytest.mark.parametrize("as_text", [False, True])
def test_any_other_suffix_needs_a_language(tmp_path, name, as_text):
    (tmp_path / name).write_text(TIDY)
    file = str(tmp_path / name) if as_text else tmp_path / name
    with pytest.raises(ArgumentError, match=f"the language of {name} is unknown.*language="):
        make_source(file, None, {}, (), ())
    assert make_source(file, "opencl", {}, (), ()).text == TIDY
