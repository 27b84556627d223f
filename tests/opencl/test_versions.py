import pytest

from kernelgate.backends.opencl.discover import parse_version
from kernelgate.config.facts import Version, driver_release

# What real drivers answer for the version of a platform, a device or its language.
STRINGS = {
    None: [
        "coprthr-1.5.0-RC1 (Marathon)",
        "",
    ],
    Version(1, 0): [
        "OpenCL C 1.0",
        "OpenCL 1.0",
    ],
    Version(1, 1): [
        "OpenCL 1.1 Mesa 19.1.5",
        "OpenCL C 1.1 ",
    ],
    Version(1, 2): [
        "OpenCL 1.2 CUDA 11.1.96",
        "OpenCL C 1.2 ",
        "OpenCL 1.2 CUDA",
        "OpenCL C 1.2",
        "OpenCL 1.2 beignet 1.1.1",
        "OpenCL 1.2 Intel(R) FPGA SDK for OpenCL(TM), Version 20.3",
        "OpenCL 1.2 (Nov  2 2015 15:02:14)",
        "OpenCL 1.2 (May  8 2021 03:14:28)",
        "OpenCL 1.2 ",
        "OpenCL C 1.2 v1.r13p0-00rel0-git(a4271c9).31ba04af2d3c01618138bef3aed66c2c",
        "OpenCL 1.2 V6.2.4.p1.150331",
        "OpenCL 1.2 VC4CL 0.4.9999 (842d444)",
        "OpenCL 1.2 PoCL HSTR: CUDA-sm_61",
        "OpenCL C 1.2 PoCL",
    ],
    Version(2, 0): [
        "OpenCL 2.0 AMD-APP (2442.12)",
        "OpenCL 2.0 Adreno(TM) 640",
        "OpenCL 2.0 QUALCOMM build: commit #3dad7f8ed7 changeid #I593c16c433 Date: 10/01/21 Fri L"
        "ocal Branch:  Remote Branch: refs/tags/AU_LINUX_ANDROID_LA.UM.9.1.R1.11.00.00.604.073",
        "OpenCL 2.0 QUALCOMM build: commit #a7f70d7 changeid #I06947f1a28 Date: 11/19/18 Mon Loca"
        "l Branch:  Remote Branch:",
    ],
    Version(2, 1): [
        "OpenCL 2.1 AMD-APP (2639.3)",
        "OpenCL 2.1",
        "OpenCL 2.1 LINUX",
    ],
    Version(3, 0): [
        "OpenCL 3.0 CUDA 13.1.112",
        "OpenCL 3.0 CUDA 11.6.127",
        "OpenCL 3.0 LINUX",
        "OpenCL 3.0 (Build 0)",
        "OpenCL 3.0 NEO",
        "OpenCL 3.0 v1.r32p1-01eac0.54329dee8f160f288c574caaf67bbe3f",
        "OpenCL C 3.0 v1.g13p0-01eac0.9113fb3d6cbac82527a272992153edf9",
        "OpenCL 3.0 QUALCOMM build: commit unknown",
        "OpenCL C 3.0 Adreno(TM) 750",
        "OpenCL 3.0 PoCL 3.1  Apple, Release, RELOC, SPIR, LLVM 15.0.7, SLEEF, FP16, POCL_DEBUG",
        "OpenCL 3.0 PoCL HSTR: cpu-x86_64-unknown-linux-gnu-skylake-avx512",
        "OpenCL 3.0",
        "OpenCL 3.0 clvk",
        "OpenCL 3.0 CLVK on Vulkan v1.2.289 driver 100671495",
        "OpenCL 3.0 PoCL 3.1+debian  Linux, None+Asserts, RELOC, SPIR, LLVM 15.0.6, SLEEF, DISTRO"
        ", POCL_DEBUG",
    ],
}


@pytest.mark.parametrize(
    ("text", "version"), [(text, version) for version, texts in STRINGS.items() for text in texts]
)
def test_a_real_version_string_parses_or_is_unparsable(text, version):
    assert parse_version(text) == version


def test_versions_compare_as_numbers():
    assert parse_version("OpenCL 1.10") > parse_version("OpenCL 1.9")
    assert driver_release("3.10") > driver_release("3.9+debian") > driver_release("3.0-rc2")
