import re

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.conditions import judge_all
from kernelgate.config.facts import FEATURES, Facts, Version
from kernelgate.config.grammar import parse_condition

DEVICE = Facts(
    {"opencl": Version(1, 10), "vendor": "Acme, Inc.", "local_memory": 32768, "images": False},
    features=frozenset({"cl_khr_fp64"}),
    failed={"opencl_c": "CL_INVALID_VALUE"},
)


def parse(text, backend="opencl"):
    return parse_condition(text, descriptors()[backend])


def judge(*texts, facts=DEVICE):
    return judge_all(map(parse, texts), facts)


@pytest.mark.parametrize(
    ("spelling", "version"),
    [
        *[(each, (9, 0)) for each in ("9", "9.0", "'9.0'", "v9.0", "9.0a", "sm_90", "sm_90a")],
        ("SM90", (9, 0)),
        ("compute_53", (5, 3)),
        ("sm_100f", (10, 0)),
        ("sm_121", (12, 1)),
        ("10", (10, 0)),
    ],
)
def test_a_compute_capability_may_be_spelt_as_nvidia_spells_it(spelling, version):
    assert parse(f"compute >= {spelling}", "cuda").value == Version(*version)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("opencl > 1.9", True),
        ("opencl == 1.1", False),
        ("opencl == 1.10.0", True),
        ("opencl >= 1.10", True),
        ("opencl > 1.10", False),
        ("opencl <= 1.10", True),
        ("opencl < 1.10", False),
        ("opencl != 2", True),
        ("local_memory >= 32 KiB", True),
        ("local_memory >= 32_769", False),
        ("vendor == 'acme, inc.'", True),
        ("vendor == acme", False),
        ("images", False),
        ("images == no", True),
        ("CL_KHR_FP64", True),
        ("cl_khr_fp16", False),
        ("cl_intel_subgroups", False),
        ("True", True),
        ("false", False),
    ],
)
def test_a_condition_is_judged_on_the_facts(text, holds):
    assert judge(text).holds is holds


def test_a_closed_list_names_each_fact_that_closed_it_and_no_other():
    judgement = judge("opencl >= 2.0", "cl_khr_fp64", "cl_khr_fp16")
    assert judgement.holds is False
    assert judgement.reason == "needs opencl >= 2.0, has 1.10; the device lacks cl_khr_fp16"


def test_a_failed_query_is_neither_yes_nor_no():
    judgement = judge("cl_khr_fp64", "opencl_c >= 1.2")
    assert judgement.holds is None
    assert "CL_INVALID_VALUE" in judgement.reason
    assert judge("cl_khr_fp16", facts=Facts(failed={FEATURES: "lost"})).holds is None


def test_a_condition_that_fails_decides_despite_a_failed_query():
    assert judge("opencl_c >= 1.2", "cl_khr_fp16").holds is False


@pytest.mark.parametrize(
    ("backend", "text", "cause"),
    [
        ("cuda", "compute >= 53", "did you mean '5.3'?"),
        ("cuda", "compute >= 120", "did you mean '12.0'?"),
        ("cuda", "sm_90a", "did you mean 'compute >= sm_90a'?"),
        ("cuda", "compute => 5.3", "did you mean '>='?"),
        ("cuda", "compute = 5.3", "did you mean '=='?"),
        ("cuda", "compute >=", "a value must follow"),
        ("cuda", "compute", "needs an operator"),
        ("cuda", "compute 5.3", "write FACT OP VALUE"),
        ("cuda", "compute >= 5,3", "as a list"),
        ("cuda", "compute >= 5.3 and compute < 9", "as a list"),
        ("cuda", "cl_khr_gl_sharing", "unknown extension or feature"),
        ("opencl", "opencl_c >= 120", "did you mean '1.2'?"),
        ("opencl", "opencl >= new", "not a version"),
        ("opencl", "type == gup", "did you mean 'gpu'?"),
        ("opencl", "name > a", "has no order"),
        ("opencl", "images == 2", "true or false"),
        ("opencl", "local_memory > 1 KB", "KiB"),
        ("llvm", "ture", "did you mean 'true'?"),
    ],
)
def test_a_bad_condition_says_what_to_write(backend, text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        parse(text, backend)
