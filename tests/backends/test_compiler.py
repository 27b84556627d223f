import shlex

import pytest

from kernelgate.errors import DeviceCrash, ToolchainError
from kernelgate.toolchain import compiler


@pytest.mark.parametrize(
    ("script", "fate"),
    [
        ("kill -SEGV $$", "was killed by SIGSEGV (status -11)"),
        ("exit 134", "was killed by SIGABRT (status 134)"),
        ("exit 2", "exited with status 2 and printed nothing"),
        ("echo PLEASE submit a bug report >&2; exit 1", "crashed with status 1"),
    ],
)
def test_a_compiler_that_dies_leaves_its_fate_and_command(script, fate):
    with pytest.raises(DeviceCrash) as caught:
        compiler.run_compiler(["sh", "-c", script])
    assert str(caught.value).startswith(f"the compiler {fate}: sh -c '{script}'")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -KILL $$", "SIGKILL (status -9), most likely for lack of memory"),
        ("exit 137", "SIGKILL (status 137), most likely for lack of memory"),
        ("echo 'what():  std::bad_alloc' >&2; kill -ABRT $$", "out of memory, and was killed by"),
        ("echo 'LLVM ERROR: out of memory' >&2; exit 1", "out of memory, and exited with status 1"),
        ("echo 'virtual memory exhausted' >&2; exit 1", "out of memory"),
        ("echo 'clang: error: unable to execute command: Killed' >&2; exit 254", "out of memory"),
        ("no-such-clang", "is missing: it exited with status 127"),
    ],
)
def test_a_starved_or_absent_compiler_is_the_machines_fault(script, cause):
    with pytest.raises(ToolchainError) as caught:
        compiler.run_compiler(["sh", "-c", script])
    headline, command, *_ = str(caught.value).splitlines()
    assert cause in headline
    assert headline.endswith("the environment is at fault, not the kernel")
    assert shlex.split(command) == ["sh", "-c", script]


def test_a_kernel_that_speaks_of_memory_is_still_refused():
    source = b'#error out of memory\nconst char *text = "std::bad_alloc" + undeclared;\n'
    output = compiler.run_compiler([*compiler.find_clang(), "-fsyntax-only", "-xc", "-"], source)
    assert not output.succeeded
    assert "bad_alloc" in output.log


def test_env_is_added_and_is_part_of_the_command_line():
    with pytest.raises(DeviceCrash, match=r"status 7 .*: env STATUS=7 sh -c"):
        compiler.run_compiler(["sh", "-c", "test -n $PATH && exit $STATUS"], env={"STATUS": "7"})


def test_a_refusal_with_a_log_is_not_a_crash():
    output = compiler.run_compiler(["sh", "-c", "cat >&2; exit 1"], b"error: \xff")
    assert (output.succeeded, output.log) == (False, "error: \ufffd")


def test_a_compiler_that_cannot_start_is_the_machines_fault(tmp_path):
    with pytest.raises(ToolchainError, match=r"cannot run .*absent"):
        compiler.run_compiler([str(tmp_path / "absent")])


def test_without_ziglang_the_newest_numbered_clang_is_taken(tmp_path, monkeypatch):
    for name in ("clang-9", "clang-17", "clang-format-19"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(compiler, "find_zig", lambda: None)
    assert compiler.find_clang() == (str(tmp_path / "clang-17"),)
