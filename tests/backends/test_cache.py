import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelgate.errors import ConfigError
from kernelgate.toolchain.cache import cached
from kernelgate.toolchain.eviction import evict, size_limit
from kernelgate.toolchain.locks import waiting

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


def test_those_who_come_during_a_build_get_its_entry():
    builds = []

    def build():
        builds.append(time.sleep(0.2))
        return ENTRY

    with ThreadPoolExecutor(6) as pool:
        entries = list(pool.map(lambda _: cached("llvm", ["key"], build), range(6)))
    assert (entries, len(builds)) == ([ENTRY] * 6, 1)


def test_after_a_failed_build_the_others_build_together():
    together = threading.Barrier(2, timeout=10)

    def build():
        together.wait()
        return ENTRY

    def fail():
        others.extend(pool.submit(cached, "llvm", ["key"], build) for _ in range(2))
        time.sleep(0.3)
        raise ValueError

    others = []
    with ThreadPoolExecutor(2) as pool, pytest.raises(ValueError):  # noqa: PT011
        cached("llvm", ["key"], fail)
    assert [each.result() for each in others] == [ENTRY] * 2


def test_a_build_that_never_ends_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(waiting, "patience", 0.1)
    assert cached("llvm", ["key"], lambda: cached("llvm", ["key"], lambda: ENTRY)) == ENTRY


def age(path, days):
    for each in (path, *path.rglob("*")):
        os.utime(each, (time.time() - days * 86400,) * 2)


def test_the_entries_unused_for_longest_go_first(folder, monkeypatch):
    big = (bytes(1000), {})
    for name in "abc":
        cached("llvm", [name], lambda: big)
    for path in folder.glob("llvm/*"):
        age(path, 1)
    for name in "ac":
        cached("llvm", [name], lambda: OTHER)
    monkeypatch.setenv("KERNELGATE_CACHE_SIZE", "2.5 KiB")
    evict(folder)
    assert [cached("llvm", [name], lambda: OTHER) for name in "acb"] == [big, big, OTHER]


@pytest.mark.parametrize("size", ["0 MiB", "2 GiB"])
def test_only_what_killed_processes_left_is_deleted_besides_entries(folder, monkeypatch, size):
    theirs = ["notes.txt", f"blobs/{'0' * 64}", "llvm/mine.cl", "cuda/tmp_notes_2.part"]
    theirs += ["nvcc/add.o", "nvcc/toolkit-12.4/bin/nvcc", "locks/mine", f"hip/{'0' * 64}/mine"]
    in_use = [f"nvcc/toolkit-{'0' * 24}/bin/nvcc", f"nvcc/libkernelgate-cudart-{'0' * 24}.so"]
    left = [f"llvm/{'0' * 64}.abc.part", f"locks/{'0' * 64}"]
    recent = [f"llvm/{'1' * 64}.abc.part", f"locks/{'1' * 64}"]
    for name in (*theirs, *in_use, *left, *recent):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("text")
        age(folder / name, 0 if name in recent else 30)
    monkeypatch.setenv("KERNELGATE_CACHE_SIZE", size)
    evict(folder)
    found = {str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file()}
    assert found == {*theirs, *in_use, *recent, "kernelgate-measured"}


@pytest.mark.parametrize("text", ["500", "-1 GiB", "lots", "1,5 GB", "inf G"])
def test_a_bad_size_is_refused_by_name(monkeypatch, text):
    monkeypatch.setenv("KERNELGATE_CACHE_SIZE", text)
    with pytest.raises(ConfigError, match=r"KERNELGATE_CACHE_SIZE .* such as 500 MiB"):
        size_limit()
