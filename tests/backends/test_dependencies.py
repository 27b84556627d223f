"""What a build depends on, and which programs have variables."""

import os

import pytest

from kernelgate.toolchain.cache import cached
from kernelgate.toolchain.compiler import find_preprocessor
from kernelgate.toolchain.dialect.preprocess import files_read
from kernelgate.toolchain.includes import find_includes, fingerprint, may_have_variables
from kernelgate.toolchain.source import Source


@pytest.mark.parametrize(
    "text",
    [
        '#include "a.h"',
        "\ufeff#include <a.h>",
        '#inc\\\r\nlude "a.h"',
        '/* one\ntwo */ # /**/ include /* three\n*/ "a.h"',
        'char *s = "/*";\n%:include "a.h"\n/**/',
        '#import "a.h"',
        '#include "sub/link.h"',
        '#include "sub/next.h"',
        '#ifdef __has_include // __has_include\n#include "a.h"\n#endif',
    ],
)
def test_the_record_has_all_that_the_compiler_reads(tmp_path, text):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.h").write_text('#pragma once\n#include "sub/../a.h"\n')
    (tmp_path / "target.h").write_text('#include "beside.h"\n')
    (tmp_path / "sub/beside.h").touch()
    (tmp_path / "sub/link.h").symlink_to("../target.h")
    (tmp_path / "sub/next.h").write_text("#include_next <a.h>\n")
    source = Source(text, include_dirs=(tmp_path,))
    read = {os.path.realpath(each) for each in files_read(source, find_preprocessor())}
    read = {each for each in read if each.startswith(str(tmp_path))}
    includes = find_includes(source)
    assert includes.complete
    assert read
    assert read <= set(map(os.path.realpath, includes.found))


@pytest.mark.parametrize("text", ['#if __has_include("a.h")\n#endif', "#include <a.h>"])
def test_a_header_that_appears_or_goes_changes_the_fingerprint(tmp_path, text):
    (tmp_path / "later").mkdir()
    (tmp_path / "later/a.h").touch()
    source = Source(text, include_dirs=(tmp_path, tmp_path / "later"))
    before = fingerprint(source)
    (tmp_path / "a.h").touch()
    assert fingerprint(source) != before
    (tmp_path / "a.h").unlink()
    assert fingerprint(source) == before


@pytest.mark.parametrize("text", ["#include NAME", "#define HAS(x) __has_include(x)"])
def test_a_file_that_a_macro_names_is_never_taken_for_unchanged(text):
    assert fingerprint(Source(text)) != fingerprint(Source(text))


def test_a_header_saved_during_a_build_leaves_no_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "cache"))
    header, source = tmp_path / "a.h", Source('#include "a.h"', include_dirs=(tmp_path,))

    def build():
        header.write_text("new")
        return b"new", {}

    header.write_text("old")
    cached("llvm", [], build, source)
    header.write_text("old")
    assert cached("llvm", [], lambda: (b"old", {}), source)[0] == b"old"


@pytest.mark.parametrize(
    ("text", "has"),
    [
        ("global int n;", True),
        ("HEAD { } HEAD { } int n;", True),
        ("HEAD { } HEAD { } KERNELS;", False),
        ("int table[2] = {1, 2};", True),
        ("struct S { int a; } s;", True),
        ("int f(void) { static global int n; return n++; }", True),
        ("#define COUNTER(n) global int n\nCOUNTER(calls);", True),
        ("static constant int t[] = {1}; static int f(int x); static int g() { return 1; }", False),
        ("typedef struct { int a; } S; enum { A }; struct __attribute__((packed)) P { };", False),
    ],
)
def test_program_scope_variables_are_found_in_opencl_text(text, has):
    assert may_have_variables(Source(f"{text}\nkernel void k(global int *p) {{ }}")) is has
