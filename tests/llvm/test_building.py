import os
import shutil

import numpy as np
import pytest

from kernelgate import BuildError, DeviceCrash
from kernelgate.backends.llvm import discover
from kernelgate.backends.llvm.driver import connect
from kernelgate.config.conditions import Comparison
from kernelgate.config.facts import Version
from kernelgate.device.api import open_device
from kernelgate.errors import ToolchainError
from kernelgate.run.targets import probe_targets
from kernelgate.toolchain.compiler import find_zig

STORE = "__kernel void store(__global int *out) { *out = VALUE; }\n"


def stored(device, source=STORE, **how):
    out = device.empty(1, np.int32)
    device.build(source, **how).store(out, global_size=1)
    return out.get()[0]


class Watched:
    """A target with its own cache, whose compiler notes each call."""

    def __init__(self, folder, wrap_clang):
        self.cache, self.calls = folder / "cache", folder / "calls"
        self.compiler = wrap_clang(folder / "clang", f'echo "$*" >> "{self.calls}"')

    def run(self, target, *args, **how):
        """What the kernel stores in a new process, and whether that took any compiling."""
        self.calls.write_text("")
        env = {"KERNELGATE_CACHE_DIR": str(self.cache)}
        with open_device(target(self.compiler, env=env)) as device:
            value = stored(device, *args, **how)
        return value, self.calls.read_text() != "--version\n"


@pytest.fixture(scope="module")
def watched(tmp_path_factory, wrap_clang):
    return Watched(tmp_path_factory.mktemp("watched"), wrap_clang)


def test_a_warm_build_runs_neither_compiler_nor_preprocessor(watched, target):
    assert watched.run(target, defines={"VALUE": 1}) == (1, True)
    assert watched.run(target, defines={"VALUE": 1}) == (1, False)
    assert watched.run(target, options="-D VALUE=2") == (2, True)


@pytest.mark.parametrize("include", ['#include "a.h"', '#define NAME "a.h"\n#include NAME'])
def test_the_cache_never_hides_a_changed_include(watched, target, tmp_path, include):
    (tmp_path / "store.cl").write_text(f"{include}\n{STORE}")
    (tmp_path / "a.h").write_text('#include "b.h"\n')
    for value in (3, 4):
        (tmp_path / "b.h").write_text(f"#define VALUE {value}\n")
        assert watched.run(target, tmp_path / "store.cl") == (value, True)


def test_truncated_entries_are_built_again(watched, target):
    watched.run(target, defines={"VALUE": 5})
    for entry in watched.cache.glob("llvm/*"):
        os.truncate(entry, entry.stat().st_size // 2)
    assert watched.run(target, defines={"VALUE": 5}) == (5, True)


def test_the_cache_never_hides_a_changed_compiler(watched, target):
    watched.run(target, defines={"VALUE": 6})
    watched.compiler.write_text(watched.compiler.read_text() + "# upgraded\n")
    assert watched.run(target, defines={"VALUE": 6}) == (6, True)


def test_a_build_needs_no_writable_home_and_nothing_on_path(target, tmp_path):
    nowhere = tmp_path / "file"
    nowhere.touch()
    names = ("HOME", "XDG_CACHE_HOME", "KERNELGATE_CACHE_DIR", "TMPDIR", "PATH")
    with open_device(target(env=dict.fromkeys(names, str(nowhere)))) as device:
        assert stored(device, defines={"VALUE": 7}) == 7


def test_programs_with_the_same_kernel_name_stay_apart(device):
    assert [stored(device, defines={"VALUE": n}) for n in (1, 2, 3, 1)] == [1, 2, 3, 1]


def test_a_compile_error_points_at_the_users_line(device):
    with pytest.raises(BuildError, match=r"source\.cl:3:\d+: error: .*'VALUE'"):
        device.build(f"\n\n{STORE}")


def test_a_function_without_a_body_is_a_build_error(device):
    with pytest.raises(BuildError, match="'absent' is used but never defined"):
        device.build(f"int absent(int);\n{STORE}", defines={"VALUE": "absent(1)"})


def test_warnings_are_logged_and_werror_makes_them_fatal(device):
    assert "warning" in device.build(STORE, defines={"VALUE": "1.5"}).build_log
    with pytest.raises(BuildError, match="changes value"):
        device.build(STORE, defines={"VALUE": "1.5"}, options="-Werror")


def test_a_forced_include_is_read_once_and_as_opencl(device, tmp_path):
    (tmp_path / "first.h").write_text("__constant int VALUE = 4;\n")
    assert stored(device, options=["-include", str(tmp_path / "first.h")]) == 4


def test_opencl_hints_are_accepted(device):
    assert stored(device, options="-cl-std=CL1.2 -cl-mad-enable -DVALUE=8") == 8


@pytest.mark.parametrize("option", ["-cl-nv-verbose", "--nonsense", "-Wp,-DA"])
def test_an_option_that_cannot_be_honoured_is_refused_by_name(device, option):
    with pytest.raises(BuildError, match=option):
        device.build(STORE, defines={"VALUE": 0}, options=option)


def test_hip_source_is_refused(device):
    with pytest.raises(BuildError, match=r"source\.hip is HIP source"):
        device.build("__global__ void k() {}", language="hip")


@pytest.mark.parametrize(
    ("stage", "fault", "error", "message"),
    [
        ("-emit-llvm", "kill -SEGV $$", DeviceCrash, "killed by"),
        ("-emit-llvm", "exit 3", DeviceCrash, "status 3"),
        ("-c", "kill -KILL $$", ToolchainError, "killed by SIGKILL"),
        ("-c", "exit 3", DeviceCrash, "status 3"),
        ("-c", "exit 0", DeviceCrash, "status 0"),
    ],
)
def test_a_silent_compiler_leaves_its_fate_and_command(
    target, wrap_clang, tmp_path, stage, fault, error, message
):
    script = wrap_clang(tmp_path / "clang", f'case " $* " in *" {stage} "*) {fault};; esac')
    with open_device(target(script)) as device, pytest.raises(error) as caught:
        device.build(STORE, defines={"VALUE": 0})
    assert message in str(caught.value)
    assert f"{script} -" in str(caught.value)


@pytest.mark.parametrize(
    ("commands", "reason"),
    [
        ("echo 'gcc (GCC) 13.2.0'; exit", "is not a working clang: --version says 'gcc (GCC)"),
        ("echo 'Debian clang version 14.0.6'; exit", "is clang 14.0.6, and half needs 15"),
        ("kill -SEGV $$", "SIGSEGV"),
    ],
)
def test_an_unfit_compiler_makes_the_target_unavailable(
    target, wrap_clang, tmp_path, commands, reason
):
    found = connect(target(wrap_clang(tmp_path / "clang", commands))).discovery
    assert found.device is None
    assert reason in found.reason
    assert "`compiler:`" in found.remedy


def test_a_missing_compiler_is_named(target, tmp_path):
    found = connect(target(tmp_path / "absent")).discovery
    assert found.reason == f"the compiler {tmp_path / 'absent'} does not exist"


def test_with_no_clang_at_all_the_remedy_is_pip(target, monkeypatch):
    monkeypatch.setattr(discover, "find_clang", lambda: None)
    found = connect(target()).discovery
    assert found.device is None
    assert found.remedy.startswith("pip install ziglang")


def test_an_unmet_requirement_makes_the_target_unavailable(target):
    [found] = probe_targets([target(requires=(Comparison("clang", ">=", Version(999)),))])
    assert found.device is None
    assert "needs clang >= 999.0, has " in found.reason
    assert len(found.ignored) == 1


def test_zig_itself_may_be_named_as_the_compiler(target):
    assert connect(target(find_zig())).discovery.device.driver.startswith("clang ")


@pytest.mark.skipif(not shutil.which("ld"), reason="PATH has no ld")
def test_the_system_linker_serves_where_there_is_no_ziglang(target, wrap_clang, tmp_path):
    (tmp_path / "ziglang").mkdir()  # Hides the real package.
    (tmp_path / "ziglang" / "__init__.py").touch()
    wrap_clang(tmp_path / "clang", "")
    (tmp_path / "ld").symlink_to(shutil.which("ld"))
    env = dict.fromkeys(("PATH", "PYTHONPATH", "KERNELGATE_CACHE_DIR"), str(tmp_path))
    with open_device(target(env=env)) as device:
        assert device.call(lambda tools: tools.linker) == (str(tmp_path / "ld"),)
        assert stored(device, defines={"VALUE": 9}) == 9
