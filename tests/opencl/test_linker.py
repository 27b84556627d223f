"""PoCL on a machine without a linker."""

import numpy as np
import pytest

from kernelgate.backends.opencl.workarounds.pocl_linker import (
    install_shim,
    links_by_itself,
    system_can_link,
)
from kernelgate.device.api import open_device
from kernelgate.errors import ToolchainError
from opencl.targets import POCLS, target

# A large copy becomes a call of memcpy, which the linked kernel must find in its process.
COPY = """\
typedef struct { int words[1024]; } Block;
kernel void copy(global const Block *from, global Block *to) { *to = *from; }
"""


def test_pips_pocl_runs_a_kernel_with_no_ld_on_the_path(tmp_path):
    cache = tmp_path / "it's a cache"
    env = {
        "PATH": str(tmp_path),
        "POCL_CACHE_DIR": str(tmp_path / "pocl"),
        "KERNELGATE_CACHE_DIR": str(cache),
    }
    with open_device(target("opencl-cpu", driver=POCLS["pip"], env=env)) as device:
        words = np.arange(1024, dtype=np.int32)
        out = device.empty(words.shape, words.dtype)
        device.build(COPY).copy(device.array(words), out, global_size=1)
        assert out.get().tolist() == words.tolist()
    assert len(list(cache.glob("ld-*/ld"))) == 1
    # lld signs what it links.
    (kernel,) = (tmp_path / "pocl").rglob("copy.so")
    assert b"Linker: LLD" in kernel.read_bytes()


def test_with_neither_ld_nor_zig_the_target_is_unavailable_and_does_not_abort(tmp_path):
    (tmp_path / "ziglang.py").touch()  # It hides the real package, and has no zig beside it.
    env = {"PATH": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    bare = target("opencl-cpu", driver=POCLS["pip"], env=env)
    with pytest.raises(ToolchainError, match="needs a linker"), open_device(bare):
        pass


def test_an_ld_without_the_development_libraries_is_no_linker(tmp_path, monkeypatch):
    (tmp_path / "ld").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not system_can_link(root=tmp_path)


@pytest.mark.parametrize("cache", ["a-file/cache", "with:colon"])
def test_a_cache_that_cannot_hold_the_shim_gives_way_to_a_temporary_folder(
    cache, tmp_path, monkeypatch
):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / cache))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    folder = install_shim(tmp_path / "zig")
    assert folder.parent.name.startswith("kernelgate-")
    assert "ld.lld" in (folder / "ld").read_text()


def test_the_launch_in_a_child_process_succeeds_where_there_is_a_linker(monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    assert links_by_itself(0, 0)
