"""A CPU that PoCL's LLVM does not know. Few machines have one, so the record is a stand-in."""

import ctypes
from types import SimpleNamespace

from kernelgate.backends.opencl.pocl_cpu import ensure_known

TRIPLE = b"x86_64-unknown-linux-gnu"


def device(cpu, *fields):
    record = (ctypes.c_char_p * 256)(*fields)
    version = f"OpenCL 3.0 PoCL HSTR: pthread-{TRIPLE.decode()}-{cpu}"
    return SimpleNamespace(version=version, record=record, int_ptr=ctypes.addressof(record))


def test_only_the_name_that_follows_the_triple_is_replaced():
    no_pointer = 4096
    unknown = device("generic", no_pointer, b"generic", TRIPLE, b"generic")
    assert ensure_known(unknown)
    assert unknown.record[1:3] == [b"generic", TRIPLE]
    assert unknown.record[3] in (b"skylake-avx512", b"haswell", b"ivybridge", b"sandybridge")


def test_a_known_cpu_is_left_alone():
    known = device("znver3", TRIPLE, b"znver3")
    assert ensure_known(known)
    assert known.record[1] == b"znver3"


def test_a_record_of_another_layout_is_not_written_to():
    other = device("generic", TRIPLE, None, b"generic")
    assert not ensure_known(other)
    assert other.record[:3] == [TRIPLE, None, b"generic"]
