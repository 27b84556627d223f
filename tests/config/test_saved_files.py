"""Files as editors save them and people type them mean what the tidy one means."""

import codecs

import pytest

TIDY = """\
# Café's matrix
targets:
  - llvm
  - name: opencl-cpu
    optional: true
    exclude: [clover, rusticl]
    expects: [fp64, int64_atomics]
    build_options: [-w, -DNAME=a b]
gates:
  fp16: {opencl: opencl >= 2.0}
suites: [vision]
"""

SAVED = {
    "utf-8 with a mark": TIDY.encode("utf-8-sig"),
    "utf-16-le with a mark": codecs.BOM_UTF16_LE + TIDY.encode("utf-16-le"),
    "utf-16-be with a mark": codecs.BOM_UTF16_BE + TIDY.encode("utf-16-be"),
    "utf-16-le": TIDY.encode("utf-16-le"),
    "utf-16-be": TIDY.encode("utf-16-be"),
    "utf-32": TIDY.encode("utf-32"),
    "windows-1252": TIDY.encode("cp1252"),
    "crlf": TIDY.replace("\n", "\r\n").encode(),
    "cr": TIDY.replace("\n", "\r").encode(),
    "powershell": TIDY.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": TIDY.rstrip().encode(),
    "document markers": f"%YAML 1.1\n---\n{TIDY}...\n".encode(),
    "a trailing separator": f"{TIDY}---\n".encode(),
    "trailing blanks": TIDY.replace("\n", " \t\n").encode(),
    "tabs on blank lines": TIDY.replace("\n", "\n\t\n").encode(),
    "pasted from a web page": TIDY.replace("  ", "\xa0\xa0").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_makes_no_difference(load, way):
    assert load(SAVED[way]) == load(TIDY)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize("value", ["\u03b5\u00b2\u2265a \u2192b\u2713\u00b2", "b \u00fc\u20ac"])
def test_a_short_file_full_of_signs_is_not_taken_for_another_encoding(load, encoding, value):
    (target,) = load(f"targets:\n- name: opencl\n  platform: {value}\n".encode(encoding)).targets
    assert target.options.platform == value


def test_a_prelude_keeps_its_bytes(load, tmp_path):
    content = b'// caf\xe9\r\n#define NAME "\xc3\xa9\xc2\xa0"\f\n'
    (tmp_path / "first.h").write_bytes(codecs.BOM_UTF8 + content)
    (target,) = load("targets: [{name: llvm, prelude: first.h}]").targets
    assert target.prelude.text.encode("utf-8", "surrogateescape") == content.replace(b"\r", b"")


@pytest.mark.parametrize(
    ("tidy", "typed"),
    [
        ("targets:", "Targets:"),
        ("llvm", "LLVM"),
        ("name: opencl-cpu", "NAME: OpenCL_CPU"),
        ("name: opencl-cpu", "backend: opencl-cpu"),
        ("true", "Yes"),
        ("true", '"true"'),
        ("[clover, rusticl]", "clover, rusticl"),
        ("[fp64, int64_atomics]", "FP64, int64-atomics"),
        ("build_options: [-w, -DNAME=a b]", "build-options: -w '-DNAME=a b'"),
        ("fp16: {opencl: opencl >= 2.0}", "FP16: {OpenCL: [OpenCL>=2]}"),
        (">=", "\u2265"),
        ("[vision]", "Vision"),
        ("gates:", "version: 1.0\ntimeout:\ngates:"),
    ],
)
def test_the_way_a_value_is_typed_makes_no_difference(load, tidy, typed):
    assert tidy in TIDY
    assert load(TIDY.replace(tidy, typed)) == load(TIDY)


@pytest.mark.parametrize(
    "text",
    ["targets: llvm, cuda", "targets: llvm;cuda;", '{\n\t"targets": ["llvm", {"name": "cuda"}]\n}'],
)
def test_targets_need_not_be_a_yaml_list(load, text):
    assert load(text) == load("targets: [llvm, cuda]")


def test_own_keys_beat_merged_ones_and_the_first_merge_beats_the_second(load):
    first, second = load("""
        x-slow: &slow {timeout: 600}
        targets:
          - &pocl {name: a, backend: opencl-cpu, platform: portable, timeout: 5}
          - name: b
            <<: [*slow, *pocl]
    """).targets
    assert (first.name, first.timeout) == ("a", 5)
    assert (second.name, second.timeout, second.options.platform) == ("b", 600, "portable")


def test_an_alias_repeats_a_value(load):
    first, second = load("""
        targets:
          - {name: llvm, env: &env {A: b}}
          - {name: cuda, env: *env}
    """).targets
    assert first.env == second.env == {"A": "b"}


@pytest.mark.parametrize(
    "typed", ["\u201cclover\u201d", "\u2018clover\u2019", ">\n      clover", "|\n      clover"]
)
def test_curly_quotes_and_a_block_of_one_line_add_nothing_to_a_value(load, typed):
    text = "targets:\n  - name: opencl\n    platform: {}\n"
    assert load(text.format(typed)) == load(text.format("clover"))


def test_curly_quotes_inside_straight_ones_are_text(load):
    (target,) = load("targets: [{name: llvm, env: {A: '\u201cb\u201d'}}]").targets
    assert target.env == {"A": "\u201cb\u201d"}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("name: llvm, compiler: '${LLVM}/clang'", "'compiler' takes no variables"),
        ("name: hip, compiler: $ROCM/hipcc", "'compiler' takes no variables"),
        ("name: llvm, wrapper: '/opt/${TOOL}/run -x'", "'wrapper' takes no variables"),
        ("name: opencl, library: $HOME/libpocl.so", "write ${HOME}, not $HOME"),
    ],
)
def test_a_variable_that_nothing_would_expand_is_refused(refusal, keys, cause):
    assert refusal(f"targets: [{{{keys}}}]").startswith(f"kernelgate.yaml:1: {cause}")


@pytest.mark.parametrize("backend", ["llvm", "hip", "sycl"])
def test_a_compiler_with_a_slash_is_a_path_from_the_config(load, tmp_path, backend):
    (target,) = load(f"targets: [{{name: {backend}, compiler: bin/cc}}]").targets
    assert target.options.compiler == str(tmp_path / "bin/cc")
