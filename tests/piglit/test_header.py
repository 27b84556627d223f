from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kernelgate.device.poison import poison_pattern
from kernelgate.piglit.arguments import numbers, parse_argument
from kernelgate.piglit.compare import difference
from kernelgate.piglit.header import is_piglit_file, parse_program_test, read_program_test
from kernelgate.piglit.model import HeaderError, KernelRange, original_bytes

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
START = "// first\n/*!\n[config]\nkernel_name: k\n[test]\n"
IMAGE = "image_type 2d image_width 1 image_height 1 image_channel_order RGBA"
VALID = f"""[config]
clc_version_min: 11
device_regex: a.*
kernel_name: k
[test]
dimensions: 2
global_size: 4 2 0
arg_in: 0 buffer int3[2] repeat 1 0x2
arg_out: 0 buffer float4[2] repeat 0x1p3 nan tolerance 2 ulp
arg_in: 1 image float4 1 2 3 4 {IMAGE} image_channel_data_type FLOAT
arg_in: 2 sampler normalized_coords 0 addressing_mode NONE filter_mode NEAREST
[program source]
kernel void k() {{}}
"""


def parse(lines):
    return parse_program_test(f"{START}{lines}\n!*/\nkernel void k() {{}}", Path("a.cl"))


@quick
@given(st.data(), st.sampled_from(list(TYPES)), st.sampled_from([1, 2, 3, 4, 8, 16]))
def test_numbers_survive_any_spelling_and_layout(data, scalar, width):
    values = data.draw(arrays(TYPES[scalar], (data.draw(st.integers(1, 3)), width)))
    spell = data.draw(st.sampled_from([repr, float.hex if values.dtype.kind == "f" else hex]))
    gap = data.draw(st.sampled_from([" ", "\t", " \\\n", "\\ # why\n  ", " \\\r\n"]))
    text = gap.join(map(spell, values.ravel().tolist()))
    declaration = f"{scalar}{width if width > 1 else ''}[{len(values)}]"
    memory = parse(f"arg_in: 0 buffer {declaration} {text}").tests[0].inputs[0].data.laid_out()
    assert memory.shape == (len(values), 4 if width == 3 else width)
    np.testing.assert_array_equal(memory[:, :width], values, strict=True)


@settings(quick, max_examples=300)
@given(st.data())
def test_a_damaged_header_is_read_or_refused_with_a_line(data):
    words = VALID.replace("\n", " \n ").split(" ")
    hostile = st.sampled_from([*words, "", "NULL", "random", "-1", "0", "\\", "(", "9" * 30])
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(hostile | st.text(max_size=4))
    text, refusal = " ".join(words), ""
    try:
        assert parse_program_test(text, Path("a.program_test")).program
    except HeaderError as error:
        refusal = str(error)
    if refusal:
        assert 1 <= int(refusal.split(":")[1]) <= text.count("\n") + 1


@quick
@given(
    st.lists(st.sampled_from(["", "# note", "name: a \\\n b", "[test]", "dimensions: 1\r"])),
    st.sampled_from(
        [
            ("nonsense", "neither"),
            ("name:", "no value"),
            ("[tests]", "expected [test]"),
            ("[config]", "expected [test]"),
            ("global_sise: 1 1 1", "global_size"),
            ("global_size: 1 1", "3 numbers"),
            ("dimensions: 4", "1, 2 or 3"),
            ("arg_in: 0 int5 1", "unknown type"),
            ("arg_in: 0 uint -1", "negative"),
            ("arg_in: 0 int 1.5", "not an integer"),
            ("arg_in: 0 buffer int[3] 1 \\\n 2", "3 numbers, not 2"),
            ("arg_in: 0 buffer int[1] 1 tolerance 1", "no tolerance"),
            ("arg_out: 0 buffer int[1] 1 tolerance 1 ulp", "for reals"),
            ("arg_out: 0 buffer float[1] 1 tolerance nan", "for reals"),
            ("arg_out: 0 buffer int[1] random", "numbers to expect"),
            ("arg_out: 0 int 1", "numbers to expect"),
        ]
    ),
)
def test_an_error_names_its_line_and_cause(before, fault):
    good = "".join(f"{line}\n" for line in before)
    line = (START + good).count("\n") + 1
    with pytest.raises(HeaderError, match=rf"^a\.cl:{line}: ") as caught:
        parse(good + fault[0])
    assert fault[1] in str(caught.value)


@pytest.mark.parametrize(
    ("rest", "error"),
    [
        ("!*/\n/*!\n[test]\n!*/", "a.cl:7: a second header"),
        ("expect_test_fail: true\n!*/", "a.cl:5: with expect_test_fail"),
    ],
)
def test_a_section_that_would_go_unchecked_is_an_error(rest, error):
    with pytest.raises(HeaderError, match=error):
        parse_program_test(START + rest, Path("a.cl"))


def test_a_test_inherits_from_config_and_has_groups_of_one():
    (test,) = parse_program_test(VALID, Path("a.program_test")).tests
    assert test.launch == KernelRange("k", (4, 2), (1, 1), None)
    assert test.inputs[0].data.laid_out().tolist() == [[1, 2, 1, 0], [2, 1, 2, 0]]


@pytest.mark.parametrize(
    ("text", "value"),
    [("int 010", 8), ("char 0xff", -1), ("half 0.9999", 1 - 2**-11), ("float 0x1p9999", np.inf)],
)
def test_numbers_are_read_as_piglit_reads_them(text, value):
    assert parse_argument(f"0 {text}")[1].data.numbers.tolist() == [value]


@pytest.mark.parametrize(
    ("text", "is_test"),
    [
        ("kernel void k() {}", False),
        ("/*! \\brief Adds.\n note: fast */ kernel void k() {}", False),
        ("/*!!!!!!!!!*/", False),
        ("/*! Doxygen */\n/*!\n[config]\n!*/", True),
        ("/*!\n[confg]\n!*/", True),
        ("/*!\n[config]\n*/", True),
        ("/*!\n[conf", True),
        ("/*!\nkernel_name: k\n!*/", True),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_a_header_makes_a_kernel_a_test(tmp_path, text, is_test, encoding):
    (tmp_path / "a.cl").write_text(text, encoding)
    assert is_piglit_file(tmp_path / "a.cl") is is_test


@pytest.mark.parametrize(
    ("expected", "got", "passes"),
    [
        ("int[1] 5 tolerance 2", 3, True),
        ("int[1] 5 tolerance 2", 8, False),
        ("char[1] -1 tolerance 2", 1, True),
        ("long[1] 0x7fffffffffffffff tolerance 1", -(2**63), False),
        ("ulong[1] 0xffffffffffffffff", 2**64 - 2, False),
        ("float[1] 1 tolerance 2 ulp", 1 + 2 * 2**-23, True),
        ("float[1] 1 tolerance 2 ulp", 1 + 3 * 2**-23, False),
        ("half[1] 1 tolerance 1 ulp", 1 + 2 * 2**-10, False),
        ("double[1] 1", 1 + 2**-52, False),
        ("float[1] 1 tolerance 0.5", 1.5, True),
        ("float[1] 1 tolerance 0.5", 1.75, False),
        ("float[1] 1 tolerance 16777216 ulp", np.nan, True),
        ("float[1] 0x1.fffffep127 tolerance 1 ulp", 1, False),
        ("float[1] 0", -0.0, True),
        ("float[1] nan", -np.nan, True),
        ("float[1] nan tolerance 4 ulp", 1, False),
        ("float[1] inf tolerance 4 ulp", 1, False),
        ("float[1] 1 tolerance 4 ulp", np.nan, False),
    ],
)
def test_tolerances(expected, got, passes):
    output = parse_argument(f"0 buffer {expected}")[1]
    wrong = difference(np.array([got], output.data.dtype), output.data, output.tolerance)
    assert (not wrong) is passes


def test_a_half_is_cut_towards_zero_until_it_overflows():
    halves = numbers(["1.0009", "65535", "65536", "-0xdeadp1"], np.dtype("f2"))
    assert halves.tolist() == [1, 65504, np.inf, -np.inf]


@pytest.mark.parametrize(
    "expected",
    ["float[1] 1 tolerance 16777216 ulp", "half[1] nan tolerance 4096 ulp",
     "uint[1] 1 tolerance 4294967295"],
)  # fmt: skip
def test_no_tolerance_accepts_poison(expected):
    output = parse_argument(f"0 buffer {expected}")[1]
    pattern, dtype = poison_pattern(output.data.dtype), output.data.dtype
    got = np.frombuffer(pattern * (dtype.itemsize // len(pattern)), dtype)
    assert "never written" in difference(got, output.data, output.tolerance).text


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_program_keeps_its_bytes(tmp_path, mark, end):
    header = end.join([b"", b"[config]", b"kernel_name: k", b"[test]", b"name: caf\xe9", b""])
    code = b"// caf\xe9" + end + 'constant char s[] = "é";'.encode() + end
    commented = b"/*!" + header + b"!*/" + code
    (tmp_path / "code.inc").write_bytes(mark + code)
    for name, content, program in [
        ("a.cl", commented, commented),
        ("b.program_test", header + b"[program source]" + end + code, code),
        (
            "c.program_test",
            header.replace(b"[test]", b"program_source_file: code.inc\n[test]"),
            code,
        ),
    ]:
        (file := tmp_path / name).write_bytes(mark + content)
        assert is_piglit_file(file)
        read = read_program_test(file)
        assert original_bytes(read.program) == program.replace(end, b"\n")
        assert [test.name for test in read.tests] == ["caf\ufffd"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf_16_is_refused_and_not_passed_over(tmp_path, encoding):
    (file := tmp_path / "a.cl").write_text(f"{START}!*/", encoding)
    assert is_piglit_file(file)
    with pytest.raises(HeaderError, match="save it as UTF-8"):
        read_program_test(file)
