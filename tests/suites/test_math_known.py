"""A second fault in a math built-in does not hide behind PoCL's known one."""

import re

import numpy as np
import pytest
import yaml

from kernelgate import DeviceTimeout, Mismatch
from kernelgate.config.bundled import CONFIGS
from kernelgate.suites.builtins import test_math as suite

ENTRIES = yaml.safe_load((CONFIGS / "known" / "pocl-builtins-math.yaml").read_text())["known"]
CASES = {f"{function}-{overload}": (function, overload) for function, overload in suite._rows()}

# The case, what stands in for its call, and the second fault's line in the message.
FAULTS = [
    ("sin-float2", "sin(X) * (X > 3 && X < 4 ? (float2)1.000001f : 1)", "beyond the bound"),
    ("cos-float2", "cos(X) * (float2)(1, X.y > 1e9f ? 1.000001f : 1)", "beyond the bound"),
    ("tan-float2", "tan(X) + 0.0f", "wrong sign of zero"),
    ("sinpi-float2", "X == 0 ? (float2)0 : sinpi(X)", "wrong sign of zero.* -0,"),
    ("sin-float2", "X.x > 9 && X.x < 99 && X.y > 0 && X.y < 1 ? sin(X.xx) : sin(X)", "right when"),
    ("tgamma-float", "tgamma(X) * (X > 5 && X < 6 ? 1.00001f : 1)", r"beyond the bound:.* 5\."),
    ("tanh-float", "X == 0 ? 0x1p-149f : tanh(X)", "wrong edge value.* -0, 0"),
]


def run(device, case):
    suite.test_accuracy(device, np.random.default_rng(0), 0, "quick", *CASES[case])


def message_of(device, case):
    with pytest.raises(Mismatch) as caught:
        run(device, case)
    return str(caught.value)


def is_known(case, message):
    named = re.compile(rf"\b{case.partition('-')[0]}\b")
    return any(
        re.search(entry["message"], message) for entry in ENTRIES if named.search(entry["pattern"])
    )


@pytest.mark.parametrize(("case", "call", "line"), FAULTS)
def test_a_second_fault_does_not_match_the_entry(
    device_on, tmp_path, monkeypatch, case, call, line
):
    device, name = device_on("opencl-cpu"), case.partition("-")[0]
    assert is_known(case, message_of(device, case))

    # Only the one function is kept, which is quicker to compile.
    source = re.sub(r"#ifdef [A-Z_]+\n.*?#endif\n", "", suite.SOURCE.read_text(), flags=re.DOTALL)
    planted = tmp_path / "math.cl"
    planted.write_text(source.replace("default:", f"CASE(ID_{name}, {call}) default:"))
    monkeypatch.setattr(suite, "SOURCE", planted)
    message = message_of(device, case)
    assert re.search(f"^{line}", message, re.MULTILINE)
    assert not is_known(case, message)


@pytest.mark.parametrize(("factor", "raised"), [(1, DeviceTimeout), (2, Mismatch)])
def test_a_hang_on_special_values_hides_no_wrong_value(device_on, monkeypatch, factor, raised):
    def hang_on_nan(device, program, function, overload, arguments):
        if np.isnan(arguments[0]).any():
            raise DeviceTimeout("no end")
        return [abs(arguments[0] / factor)]

    monkeypatch.setattr(suite, "_apply", hang_on_nan)
    monkeypatch.setattr(suite, "build", lambda *arguments, **defines: None)
    with np.errstate(all="ignore"), pytest.raises(raised):
        run(device_on("opencl-cpu"), "fabs-float2")
