import pytest

from kernelgate import BuildError
from kernelgate.errors import ArgumentError, ConfigError
from kernelgate.toolchain.build_options import (
    keep_architecture,
    native_options,
    split_preprocessor_options,
)
from opencl.targets import targets


def test_options_are_mapped_dropped_or_passed_on():
    options = ["-cl-opt-disable", "-cl-mad-enable", "-Werror"]
    assert native_options(options, {"-cl-opt-disable": ["-O0", "-g"]}) == ["-O0", "-g", "-Werror"]


def test_an_opencl_option_with_no_meaning_here_is_refused():
    with pytest.raises(BuildError, match="-cl-single-precision-constant has no equivalent"):
        native_options(["-cl-single-precision-constant"], {})


def test_preprocessor_options_are_joined_to_their_values():
    options = ["-D", "A=1", "-w", "-DB", "-I", "a folder", "-U C"]
    assert split_preprocessor_options(options) == (["-DA=1", "-DB", "-Ia folder", "-UC"], ["-w"])


@pytest.mark.parametrize(
    "options",
    [
        "-arch={}",
        "-arch {}",
        "--gpu-architecture={}",
        "-w --gpu-architecture {} -w",
        "--ptxas-options=-v,--gpu-name={}",
        "-Xptxas -arch={}",
        "--offload-arch={}",
        "--cuda-gpu-arch={}",
        "-mcpu={}",
        "-Xarch_device -march={}",
        "-Xclang -target-cpu -Xclang {}",
    ],
)
def test_an_option_may_name_only_the_targets_own_architecture(options):
    keep_architecture(options.format("gfx90a").split(), "gfx90a")
    for other in ("gfx906", "gfx90a,gfx906"):
        with pytest.raises(ArgumentError, match="changes the architecture from gfx90a"):
            keep_architecture(options.format(other).split(), "gfx90a")


def test_removing_the_architecture_changes_it_and_a_macro_or_the_hosts_does_not():
    keep_architecture(["-DFLAGS=-arch=sm_90", "-I", "my -arch x", "-march=native"], "gfx90a")
    with pytest.raises(ArgumentError, match="--no-offload-arch=gfx90a"):
        keep_architecture(["--no-offload-arch=gfx90a"], "gfx90a")


@pytest.mark.parametrize(
    ("backend", "arch", "option"),
    [("cuda", ["sm_90", "sm_75"], "-arch=sm_90"), ("hip", ["gfx90a"], "--offload-arch=gfx906")],
)
def test_build_options_that_change_the_architecture_are_a_config_error(backend, arch, option):
    with pytest.raises(ConfigError, match=f"{option} changes the architecture from {arch[-1]}"):
        targets(backend, compile_only=True, arch=arch, build_options=[option])
