"""A wrong file is refused with its name, the line and the cause."""

import pytest

from kernelgate.config.limits import MEGABYTE

TARGET = "targets:\n  - name: opencl\n    "
GATE = "targets: [llvm]\ngates:\n  "

WRONG = [
    ("timeout: 5\ntragets: [llvm]", 2, "unknown key 'tragets'; did you mean 'targets'?"),
    (TARGET + "optinal: true", 3, "did you mean 'optional'?"),
    (TARGET + "platfrom: 0", 3, "did you mean 'platform'?"),
    (TARGET + "compiler: cc", 3, "opencl has no key 'compiler'; it is for llvm"),
    ("targets:\n  - nmae: llvm", 2, "did you mean 'name'?"),
    ("targets:\n  - llvm\n  - cdua", 3, "did you mean 'cuda'?"),
    ("targets:\n  - name: a\n    backend: opncl", 3, "did you mean 'opencl'?"),
    ("targets:\n  - cuda: {optional: true}", 2, "write '- name: cuda'"),
    ("targets:\n  - {optional: true}", 2, "needs a 'name' or a 'backend'"),
    ("targets:\n  - {name: cuda, optional:true}", 2, "put a space after the colon"),
    ("targets:\n  - {name: ../a, backend: llvm}", 2, "cannot be a name"),
    ("targets:\n  llvm: {}", 1, "must be a list"),
    ("targets: []", 1, "'targets' is empty"),
    ("timeout: 5\nTargets:\n#  - llvm", 2, "'targets' is empty"),
    ("targets:\n  - llvm\n  -", 3, "not empty"),
    ("targets:\n  - llvm\n  - LLVM", 3, "duplicate target 'llvm', first given on line 2"),
    ("timeout: 1\ntimeout: 2", 2, "duplicate key 'timeout', first given on line 1"),
    ("timeout: 1\nTimeout: 2", 2, "duplicate key 'Timeout'"),
    (TARGET + "name: cuda", 3, "duplicate key 'name'"),
    ("targets:\n\t- llvm", 2, "a tab indents this line"),
    ("targets:\n  - llvm\n\t- cuda", 3, "a tab indents this line"),
    ("targets:\n  - name: llvm\n  \toptional: true", 3, "a tab indents this line"),
    ("timeout: 5\ntargets: [llvm", 2, "not valid YAML"),
    ("timeout: 5\ntargets\nsuites: vision", 2, "not valid YAML"),
    ("timeout: 5\n---\ntargets: llvm", 3, "a second YAML document"),
    ("# nothing", 1, "the file is empty"),
    ("- llvm", 1, "must be a mapping"),
    ("later: true\nversion: 2", 2, "needs a newer Kernelgate"),
    ("timeout: 60s", 1, "'timeout' must be a number, not '60s'"),
    ("timeout: 0", 1, "greater than 0"),
    ("timeout: nan", 1, "'timeout' must be"),
    ("timeout: true", 1, "must be a number"),
    ("```yaml\ntargets: llvm\n```", 1, "Markdown fence"),
    (TARGET + "Fallback:", 3, "'Fallback' has no value"),
    (TARGET + "optional: maybe", 3, "must be true or false"),
    (TARGET + "device: [0]", 3, "must be a whole number or text, not a list"),
    (TARGET + "env:\n      A=b: c", 4, "cannot name a variable"),
    (TARGET + "env:\n      A:", 4, "A has no value"),
    (TARGET + 'env: {A: "\\0"}', 3, "control character"),
    (TARGET + "wrapper: a 'b", 3, "no closing quotation"),
    (TARGET + "expects:\n      - fp64\n      - fp61", 5, "did you mean 'fp16'?"),
    (TARGET + "requires:\n      - opencl >= 1\n      - opncl >= 2", 5, "did you mean 'opencl'?"),
    (GATE + "fp16:\n    cdua: true", 4, "did you mean 'cuda'?"),
    (GATE + "fp16:\n    cuda: compte >= 5.3", 4, "did you mean 'compute'?"),
    (GATE + "fp16:\n    default: compte >= 5.3", 4, "did you mean 'compute'?"),
    (GATE + "fp16:\n    default: compute >= 53", 4, "did you mean '5.3'?"),
    (GATE + "fp16:\n    opencl: cl_khr_fp61", 4, "did you mean 'cl_khr_fp16'?"),
    (GATE + "fp16:\n    cuda: []", 4, "no condition for cuda"),
    (GATE + "fp16:\n    cuda:", 4, "not empty"),
    (GATE + "fp16:\n    cuda: true\n    CUDA: true", 5, "duplicate key 'CUDA'"),
    (GATE + "fp16: true\n  FP16: true", 4, "duplicate gate"),
    (GATE + "a b: true", 3, "cannot name a gate"),
    ("suites:\n  - vision\n  - runtme", 3, "did you mean 'runtime'?"),
    ("timeout: 5\ntargets: *gone", 2, "no anchor"),
    ("targets: &a [*a]", 1, "inside its own anchor"),
    ("targets:\n  - <<: llvm", 2, "'<<' takes a mapping"),
    ("[a]: b", 1, "a key must be a name"),
    ("targets: !!python/name:os.getcwd", 1, "is not supported"),
    ("timeout: 5\ntargets: !%C0%80 llvm", 2, "escape"),
]


@pytest.mark.parametrize(("text", "line", "cause"), WRONG)
def test_a_fault_names_the_file_the_line_and_the_cause(refusal, text, line, cause):
    message = refusal(text)
    assert message.startswith(f"kernelgate.yaml:{line}: ")
    assert cause in message


def test_lines_are_counted_alike_in_a_windows_file(refusal):
    content = "targets: llvm\r\n\r\ntimout: 5\r\n".encode("utf-16")
    assert refusal(content).startswith("kernelgate.yaml:3: ")


def test_a_fault_in_a_merged_key_points_at_where_it_was_written(refusal):
    message = refusal("x-base: &base\n  optinal: true\ntargets:\n  - {<<: *base, name: llvm}")
    assert message.startswith("kernelgate.yaml:2: ")


def test_several_faults_are_listed_in_the_files_order(refusal):
    lines = refusal("timeout: soon\ntargets:\n  - {name: llvm, optional: 7}").splitlines()
    assert [line.split()[0] for line in lines] == ["kernelgate.yaml:1:", "kernelgate.yaml:3:"]


def test_a_binary_file_is_called_one(refusal):
    assert "not a text file" in refusal(b"\x7fELF\x02\x01\x01\x00")


def test_the_size_limit_is_exact(load, refusal):
    largest = b"targets: llvm\n".ljust(MEGABYTE, b"#")
    assert len(load(largest).targets) == 1
    assert refusal(largest + b"#") == "kernelgate.yaml: the file is too large: the limit is 1 MB"


def test_a_huge_file_is_refused_unread(refusal, tmp_path):
    with (tmp_path / "kernelgate.yaml").open("wb") as sparse:
        sparse.truncate(1 << 38)
    assert "too large" in refusal()


@pytest.mark.parametrize("levels", [5, 25])
@pytest.mark.parametrize("shape", ["[{}]", "{{<<: [{}]}}"])
def test_an_alias_explosion_is_refused_before_it_is_expanded(refusal, shape, levels):
    lines = ["x-0: &a0 {k: v}"]
    for level in range(1, levels + 1):
        lines.append(f"x-{level}: &a{level} " + shape.format(", ".join([f"*a{level - 1}"] * 10)))
    assert refusal("\n".join(lines)).startswith(
        "kernelgate.yaml:6: aliases expand to too much data"
    )


def test_many_aliases_of_one_long_text_are_refused(refusal):
    text = f"x-a: &a {'a' * 100_000}\nx-b: [{'*a, ' * 1000}]"
    assert refusal(text).startswith("kernelgate.yaml:2: aliases expand to too much data")


def test_deep_nesting_is_refused_whether_written_or_aliased(refusal):
    assert "nested more than" in refusal("targets: " + "[" * 40 + "]" * 40)
    chain = "".join(f"x-{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
    assert "nested more than" in refusal(f"x-0: &a0 []\n{chain}")
