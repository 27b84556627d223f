"""An unwritten element never passes for a result, and a written one always does."""

import pytest

TESTS = """
FILL = "kernel void fill(global uchar *y, global const uchar *x) {" \\
       " y[get_global_id(0)] = x[get_global_id(0)]; }"
RECORD = np.dtype([("id", "u1"), ("x", "f4")], align=True)
BYTES = lambda dtype: np.frombuffer(bytes([165] * 8), dtype)[0]
# The type, what is written, and what the test makes of it.
KINDS = {
    **{name: (name, BYTES(name), lambda y: y) for name in ("u1", "i2", "u4", "i8")},
    "narrowed": ("u4", 165, lambda y: y.astype("u1")),
    "viewed": ("u4", BYTES("u4"), lambda y: y.view("u1").copy()),
    "bool": ("?", True, lambda y: y.astype("i4")),
    "widened_nan": ("f2", np.nan, lambda y: y.astype("f8")),
    "narrowed_nan": ("f8", np.nan, lambda y: y.astype("f4")),
    "complex": ("c8", complex(np.nan, np.nan), lambda y: y.imag.astype("f8")),
    "nan_as_false": ("f4", 0, lambda y: y > 0),
    "field": (RECORD, (165, 0), lambda y: y["id"]),
    "tiny_field": (RECORD, (0, 0), lambda y: abs(y["x"]) < 1e-6),
}

def check(device, kind, written, compared):
    dtype, value, convert = KINDS[kind]
    x, y = np.array([value] * 4, dtype), device.empty(4, dtype)
    bytes_in = device.array(x).view("u1")
    device.build(FILL).fill(y.view("u1"), bytes_in, global_size=written * x.itemsize)
    kernelgate.assert_close(convert(y.get()[:compared]), convert(x[:compared]))

@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["whole", "part", "unwritten"])
def test_it(device, how, kind):
    check(device, kind, 4 if how == "whole" else 3, 3 if how == "part" else 4)

def test_two_outputs(device):
    check_iota(device)
    kernelgate.assert_close(device.empty(4, "i4").get(), device.empty(4, "i4").get())

def test_no_poison(device):
    with open("runs", "a") as runs:
        runs.write("x")
    check_iota(device)
"""


@pytest.fixture(scope="module")
def ran(shared_project):
    shared_project.tests(TESTS)
    return shared_project.run()


@pytest.mark.parametrize(
    ("how", "status"), [("whole", "pass"), ("part", "pass"), ("unwritten", "fail")]
)
def test_only_what_was_written_passes(ran, how, status):
    statuses = {name: each for name, each in ran.statuses().items() if f"[{how}-" in name}
    assert len(statuses) == 13
    assert statuses == dict.fromkeys(statuses, status)


def test_the_failure_names_the_cause(ran):
    assert "never written" in ran.cases()["test_it[unwritten-u1]"]["message"]


def test_one_unwritten_output_does_not_match_another(ran):
    assert ran.statuses()["test_two_outputs"] == "fail"


def test_a_case_that_reads_no_poison_runs_once(ran, shared_project):
    assert ran.statuses()["test_no_poison"] == "pass"
    assert (shared_project.root / "runs").read_text() == "x"
