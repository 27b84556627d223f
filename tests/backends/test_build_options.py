import pytest

from kernelgate import BuildError
from kernelgate.backends.build_options import native_options, split_preprocessor_options


def test_options_are_mapped_dropped_or_passed_on():
    options = ["-cl-opt-disable", "-cl-mad-enable", "-Werror"]
    assert native_options(options, {"-cl-opt-disable": ["-O0", "-g"]}) == ["-O0", "-g", "-Werror"]


def test_an_opencl_option_with_no_meaning_here_is_refused():
    with pytest.raises(BuildError, match="-cl-single-precision-constant has no equivalent"):
        native_options(["-cl-single-precision-constant"], {})


def test_preprocessor_options_are_joined_to_their_values():
    options = ["-D", "A=1", "-w", "-DB", "-I", "a folder", "-U C"]
    assert split_preprocessor_options(options) == (["-DA=1", "-DB", "-Ia folder", "-UC"], ["-w"])
