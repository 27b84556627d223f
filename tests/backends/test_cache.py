from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelgate.toolchain.cache import cached

ENTRY = (b"\0binary\nwith lines", {"log": "two\nlines"})
OTHER = (b"other", {})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_comes_back_for_its_own_key_only():
    cached("llvm", ["a", "b"], lambda: ENTRY)
    assert cached("llvm", ["a", "b"], lambda: OTHER) == ENTRY
    assert cached("llvm", ["ab"], lambda: OTHER) == OTHER
    assert cached("cuda", ["a", "b"], lambda: OTHER) == OTHER


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_entry_is_replaced(folder, damage):
    cached("llvm", ["key"], lambda: ENTRY)
    (entry,) = folder.glob("llvm/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached("llvm", ["key"], lambda: OTHER) == OTHER
    assert cached("llvm", ["key"], lambda: ENTRY) == OTHER


def test_an_unwritable_cache_only_costs_a_build(folder):
    folder.touch()
    assert cached("llvm", ["key"], lambda: ENTRY) == ENTRY


def test_racing_writers_leave_one_whole_entry(folder):
    def build(number):
        return cached("llvm", ["key"], lambda: (bytes([number]) * 1_000_000, {"number": number}))

    with ThreadPoolExecutor(8) as pool:
        for binary, details in pool.map(build, range(16)):
            assert binary == bytes([details["number"]]) * 1_000_000
    assert len(list(folder.glob("llvm/*"))) == 1
