"""A CPU that PoCL's LLVM does not know. Few machines have one, so the record is a stand-in."""

import ctypes
from types import SimpleNamespace

import pytest

from kernelgate.backends.opencl.workarounds import pocl_cpu
from kernelgate.backends.opencl.workarounds.pocl_cpu import ensure_known

TRIPLE = b"x86_64-unknown-linux-gnu"


def device(cpu, *fields, driver="3.0-rc2"):
    record = (ctypes.c_char_p * 256)(*fields)
    version = f"OpenCL 3.0 PoCL HSTR: pthread-{TRIPLE.decode()}-{cpu}"
    address = ctypes.addressof(record)
    return SimpleNamespace(version=version, driver_version=driver, record=record, int_ptr=address)


def test_only_the_name_that_follows_the_triple_is_replaced():
    no_pointer = 4096
    unknown = device("generic", no_pointer, b"generic", TRIPLE, b"generic")
    assert ensure_known(unknown)
    assert unknown.record[1:3] == [b"generic", TRIPLE]
    assert unknown.record[3] in (b"skylake-avx512", b"haswell", b"ivybridge", b"sandybridge")


@pytest.mark.parametrize(
    ("flags", "driver", "name"),
    [
        ({"avx2"}, "3.0-rc2", b"znver3"),
        ({"avx2", "avx512f"}, "3.0-rc2", b"skylake-avx512"),
        ({"avx2", "avx512f"}, "4.0", b"znver3"),
    ],
)
def test_zen_3_is_renamed_only_where_the_built_ins_are_for_avx_512(
    monkeypatch, flags, driver, name
):
    monkeypatch.setattr(pocl_cpu, "_cpu_flags", lambda: flags)
    zen = device("znver3", TRIPLE, b"znver3", driver=driver)
    assert ensure_known(zen)
    assert zen.record[1] == name


def test_a_record_of_another_layout_is_not_written_to():
    other = device("generic", TRIPLE, None, b"generic")
    assert not ensure_known(other)
    assert other.record[:3] == [TRIPLE, None, b"generic"]
