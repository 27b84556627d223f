"""What each architecture offers, from a real clang behind a stand-in for hipcc."""

import os
from pathlib import Path

import pytest
import ziglang

from kernelgate.backends.hip.compile import Compiler
from kernelgate.backends.hip.discover import FEATURES, facts_of, find_toolchain
from kernelgate.errors import ArgumentError
from kernelgate.toolchain.source import Source

CLANG = os.environ.get("KERNELGATE_TEST_CLANG", f"{Path(ziglang.__file__).parent}/zig clang")
# Like clang 23, it leaves the default features out of its IR.
TERSE_CLANG = f"""#!/bin/bash
set -o pipefail
{CLANG} "$@" | sed 's/"target-features"="[^"]*"//'
"""
HIPCC = """#!/bin/sh
echo "HIP version: 7.0"
echo "clang version 23.0.0"
echo "hipcc-cmd: ${0%/*}/clang $1 --cuda-device-only -nogpulib"
"""
OPTIONAL = {name for name, instruction_sets in FEATURES.items() if instruction_sets}


@pytest.fixture
def hipcc(tmp_path):
    for name, text in (("clang", TERSE_CLANG), ("hipcc", HIPCC)):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    return str(tmp_path / "hipcc")


@pytest.mark.parametrize(
    ("arch", "features"),
    [
        ("gfx700", ""),
        ("gfx803", "cl_khr_fp16"),
        ("gfx906", "cl_khr_fp16 int8_dot"),
        ("gfx90a", "cl_khr_fp16 int8_dot matrix_cores"),
        ("gfx942", "cl_khr_fp16 int8_dot matrix_cores fp8_instructions"),
        ("gfx1010", "cl_khr_fp16"),
        ("gfx1030", "cl_khr_fp16 int8_dot"),
        ("gfx1100", "cl_khr_fp16 int8_dot matrix_cores"),
        ("gfx1200", "cl_khr_fp16 int8_dot matrix_cores fp8_instructions"),
    ],
)
def test_features_are_found_though_the_ir_lists_none(hipcc, arch, features):
    toolchain = find_toolchain(hipcc, arch)
    facts = facts_of(arch, toolchain.instruction_sets, toolchain.hip_version)
    assert facts.features & OPTIONAL == set(features.split())


def test_a_build_may_not_change_the_architecture(hipcc):
    builder = Compiler(find_toolchain(hipcc, "gfx90a"), frozenset())
    with pytest.raises(ArgumentError, match="changes the architecture from gfx90a"):
        builder.build(Source("kernel void k() {}", options=("--offload-arch=gfx906",)))
