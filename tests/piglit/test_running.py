import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/piglit"
PUT = "kernel void put(global int *out, long at) { out[at] = 7 + get_global_id(0); }"
PIXEL = "image_type 2d image_width 1 image_height 1 image_channel_order RGBA"
PIXEL += " image_channel_data_type FLOAT"
FILES = {
    "put.cl": f"""/*!
        [config]
        kernel_name: put
        [test]
        name: crashes
        arg_in: 0 buffer int[1] NULL
        arg_in: 1 long 0
        [test]
        name: offset
        global_offset: 2 0 0
        arg_out: 0 buffer int[1] 9
        arg_in: 1 long 0
        [test]
        name: wrong
        arg_out: 0 buffer int[1] 8
        arg_in: 1 long 0
        [test]
        name: meant to differ
        expect_test_fail: true
        arg_out: 0 buffer int[1] 8
        arg_in: 1 long 0
        [test]
        name: fails to differ
        expect_test_fail: true
        arg_out: 0 buffer int[1] 7
        arg_in: 1 long 0
        [test]
        name: unwritten
        arg_out: 0 buffer int[2] 7 0
        arg_in: 1 long 0
        [test]
        name: overruns
        arg_in: 0 buffer int[1] random
        arg_in: 1 long 1
        [test]
        name: short of arguments
        arg_out: 0 buffer int[1] 7
        [test]
        name: huge group
        local_size: 1000000 0 0
        [test]
        name: huge input
        arg_in: 0 buffer int[1000000000000] repeat 1
        [test]
        name: huge random input
        arg_in: 0 buffer long16[18446744073709551615] random
        [test]
        name: huge image
        arg_out: 0 image float4 repeat 1 {PIXEL.replace(" 1 ", " 1000000 ")}
        !*/ {PUT}""",
    "image.cl": f"""/*!
        [config]
        need_image_support: true
        [test]
        kernel_name: twice
        arg_out: 0 image float4 2 4 6 8 {PIXEL}
        arg_in: 1 image float4 1 2 3 4 {PIXEL}
        arg_in: 2 sampler normalized_coords 0 addressing_mode NONE filter_mode NEAREST
        !*/
        kernel void twice(write_only image2d_t to, read_only image2d_t from, sampler_t how) {{
            write_imagef(to, (int2)0, 2 * read_imagef(from, how, (int2)0));
        }}""",
    "fatal.cl": "/*!\n[config]\nkernel_name: k\n[test]\n[test]\n!*/\n#pragma clang __debug crash",
    "builds.cl": f"/*!\n[config]\nexpect_build_fail: true\n!*/ {PUT}",
    "refused.cl": "/*!\n[config]\n!*/ no such thing",
    "needs.cl": "/*!\n[config]\nrequire_device_extensions: cl_no_such\nclc_version_min: 90\n!*/",
    "broken.cl": "/*!\n[config]\nkernel: put\n!*/",
    "lost.program_test": "[config]\nprogram_source_file: gone.inc",
    "ordinary.cl": f"/*! Doxygen */ {PUT}",
}
#: Latin-1 in a comment, and UTF-8 in a string.
MIXED_ENCODINGS = (
    b"/*!\r\n[config]\r\nkernel_name: k\r\n[test]\r\narg_out: 0 buffer int[1] 3\r\n!*/ // \xe9\r\n"
    b'kernel void k(global int *y) { *y = sizeof("\xc3\xa9"); }'
)


@pytest.fixture(scope="module")
def ran(shared_project):
    shutil.copytree(EXAMPLE, shared_project.root, dirs_exist_ok=True)
    for name, text in FILES.items():
        shared_project.write(f"mine/{name}", text)
    (shared_project.root / "mine/bytes.cl").write_bytes(MIXED_ENCODINGS)
    shared_project.write("both.yaml", "targets: [opencl-cpu, llvm]\nsuites: [./mine]\n")
    return shared_project.run("both.yaml")


def case_of(ran, name, target="opencl-cpu"):
    cases = {(case["id"], case["target"]): case for case in ran.results["cases"]}
    return cases[f"mine/{name}", target]


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("put.cl::test[crashes]", "crash", "put"),
        ("put.cl::test[offset]", "pass", ""),
        ("put.cl::test[wrong]", "fail", "[0] is 7, expected 8"),
        ("put.cl::test[meant to differ]", "pass", ""),
        ("put.cl::test[fails to differ]", "fail", "expect_test_fail"),
        ("put.cl::test[unwritten]", "fail", "never written"),
        ("put.cl::test[overruns]", "fail", "outside argument 1 of put"),
        ("put.cl::test[short of arguments]", "error", "takes 2 arguments"),
        ("put.cl::test[huge group]", "skip", "local_size is (1000000,), but"),
        ("put.cl::test[huge input]", "error", "argument 0 has 4,000,000,000,000 bytes, and the"),
        ("put.cl::test[huge random input]", "error", "bytes, and the device's limit is"),
        ("put.cl::test[huge image]", "error", "argument 0 has 16,000,000,000,000 bytes"),
        ("bytes.cl::test[1]", "pass", ""),
        ("image.cl::test[1]", "pass", ""),
        ("fatal.cl::test[1]", "crash", "the compiler"),
        ("fatal.cl::test[2]", "build-error", "crashed or hung on this file, in test[1]"),
        ("builds.cl::build", "fail", "expect_build_fail, but it builds"),
        ("refused.cl::build", "build-error", ":3:"),
        ("needs.cl::build", "skip", "the device lacks cl_no_such"),
        ("needs.cl::build", "skip", "clc_version_min is 90, but the device has OpenCL C"),
    ],
)
def test_each_section_has_its_own_status(ran, name, status, words):
    case = case_of(ran, name)
    assert case["status"] == status
    assert words in case.get("message", "")


@pytest.mark.parametrize("place", ["broken.cl:3", "lost.program_test:2"])
def test_a_bad_header_is_an_error_with_its_line(ran, place):
    case = case_of(ran, place.partition(":")[0], None)
    assert case["status"] == "error"
    assert f"{place}: " in case["message"]


def test_other_backends_skip_with_a_reason(ran):
    cases = [case for case in ran.results["cases"] if case["target"] == "llvm"]
    assert {(case["status"], "only on opencl" in case["message"]) for case in cases} == {
        ("skip", True)
    }


def test_a_kernel_without_a_header_is_no_case(ran):
    assert not [case for case in ran.results["cases"] if "ordinary" in case["id"]]


def test_the_example_passes_and_one_file_of_it_is_a_suite(ran, shared_project):
    whole = shared_project.run("--out", "whole")
    assert whole.code == 0
    assert list(whole.statuses("opencl-cpu").values()) == ["pass"] * 4
    one = shared_project.run("--suite", "programs/root.program_test", "--out", "one")
    assert [case["id"] for case in one.results["cases"]] == [
        "programs/root.program_test::test[two and nine]"
    ]
