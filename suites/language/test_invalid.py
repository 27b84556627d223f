"""Programs that break a rule must be refused: neither built, nor the end of the compiler.

Sections are those of the OpenCL C 1.2 specification, or of C99.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate import BuildError, Device, LaunchError, Mismatch, assert_close
from kernelgate.testing import cases, full

from .family import Named

pytestmark = pytest.mark.feature("front_end")

SOURCE = Path(__file__).with_name("invalid.cl")


@dataclass(frozen=True)
class Breach(Named):
    """In capitals, its name is the macro that breaks the rule."""

    rule: str


EVERYWHERE = (
    Breach("write_to_constant", "constant memory is read-only (6.5.3)"),
    *full(
        Breach("error_directive", "#error must stop the build (C99 4, paragraph 4)"),
        Breach("missing_header", "#include must name a file that exists (C99 6.10.2)"),
        Breach("undeclared_name", "a name must be declared (C99 6.5.1)"),
        Breach("too_many_arguments", "arguments must match the prototype (C99 6.5.2.2)"),
        Breach("duplicate_case", "no two cases of a switch may be equal (C99 6.8.4.2)"),
        Breach("missing_label", "goto must name a label of its function (C99 6.8.6.1)"),
        Breach("write_to_const", "only a modifiable lvalue may be assigned (C99 6.5.16)"),
        Breach("lane_out_of_range", "a lane beyond a vector's last is an error (6.1.7)"),
        Breach("lane_assigned_twice", "an assigned swizzle may not repeat a lane (6.1.7)"),
        Breach("short_literal", "a vector literal has one scalar or all its lanes (6.1.6)"),
        Breach("implicit_vector_conversion", "vectors do not convert implicitly (6.2.1)"),
        Breach("reinterpret_other_size", "as_type needs a type of the same size (6.2.4.2)"),
        Breach("initialised_local", "a local variable cannot be initialised (6.5.2)"),
        Breach("kernel_with_result", "a kernel must return void (6.9)"),
    ),
)
OPENCL_ONLY = (
    Breach("constant_as_global", "a pointer must keep its address space (6.5)"),
    *full(
        Breach("function_pointer", "pointers to functions are not allowed (6.9)"),
        Breach("global_as_local", "a pointer must keep its address space (6.5)"),
        Breach("private_pointer_parameter", "a kernel takes no pointer to private memory (6.9)"),
        Breach("bool_parameter", "a kernel takes no bool (6.9)"),
        Breach("event_parameter", "a kernel takes no event_t (6.9)"),
    ),
)
#: The specification says only that these are not supported (6.9), and asks for no error.
UNSUPPORTED = (
    Named("direct_recursion"),
    Named("mutual_recursion"),
    *full(Named("variadic_function"), Named("bit_field"), Named("variable_length_array")),
)


def assert_refused(device: Device, breach: Breach) -> None:
    device.build(SOURCE)  # The valid twin builds, so nothing but the breach can be refused.
    macro = breach.name.upper()
    try:
        device.build(SOURCE, {macro: 1})
    except BuildError:
        return
    raise Mismatch(f"the compiler accepted {SOURCE.name} with -D{macro}, but {breach.rule}")


@cases(breach=EVERYWHERE)
def test_an_invalid_program_is_refused(device: Device, breach: Breach) -> None:
    assert_refused(device, breach)


@pytest.mark.only_on("opencl", "llvm", reason="the translator gives C++, which allows it")
@cases(breach=OPENCL_ONLY)
def test_what_only_opencl_forbids_is_refused(device: Device, breach: Breach) -> None:
    assert_refused(device, breach)


@pytest.mark.only_on("opencl", "llvm", reason="the translator gives C++, which allows it")
@cases(feature=UNSUPPORTED)
def test_what_opencl_does_not_support_is_refused_or_runs(device: Device, feature: Named) -> None:
    """Some drivers do most of their compiling at the first launch, and may refuse or crash then."""
    device.build(SOURCE)
    x = device.array([1], np.uint32)  # With 1, no function calls itself.
    try:
        device.build(SOURCE, {feature.name.upper(): 1}).calls(x, global_size=1, local_size=1)
    except (BuildError, LaunchError):
        return
    assert_close(x.get(), [1])
