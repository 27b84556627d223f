import pytest

from kernelgate.backends import compiler
from kernelgate.errors import DeviceCrash, ToolchainError


@pytest.mark.parametrize(
    ("script", "fate"),
    [
        ("kill -SEGV $$", "was killed by SIGSEGV (status -11)"),
        ("exit 137", "was killed by SIGKILL (status 137)"),
        ("exit 2", "exited with status 2 and printed nothing"),
        ("echo PLEASE submit a bug report >&2; exit 1", "crashed with status 1"),
    ],
)
def test_a_compiler_that_dies_leaves_its_fate_and_command(script, fate):
    with pytest.raises(DeviceCrash) as caught:
        compiler.run_compiler(["sh", "-c", script])
    assert str(caught.value).startswith(f"the compiler {fate}: sh -c '{script}'")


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
