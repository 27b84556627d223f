"""The profile and the rounding modes, as a driver gives them."""

from opencl.fake_icd import int64
from opencl.test_fake_drivers import library, lone, machine  # noqa: F401

INF_NAN, NEAREST, ZERO = 2, 4, 8
FACTS = ("profile", "rounding", "half_rounding", "nonfinite")


def test_the_profile_and_the_rounding_modes_are_facts(lone):  # noqa: F811
    def facts(**answers):
        values = lone(extensions="cl_khr_fp16", **answers).discovery.device.facts.values
        return [values[name] for name in FACTS]

    assert facts(half_config=int64(ZERO)) == ["full", "nearest", "zero", True]
    small = {"single_config": int64(ZERO), "half_config": int64(INF_NAN | NEAREST | ZERO)}
    assert facts(profile="EMBEDDED_PROFILE", **small) == ["embedded", "zero", "nearest", False]
