"""These tests write their own recording, so that it holds just what another device might give."""

import dataclasses
import hashlib
import json
import shlex
import subprocess
import sys
import zlib

import numpy as np
import pytest

from kernelgate.recording import format as f
from kernelgate.recording.folder import CONTENTS, INDEX
from project import Project

KERNELS = """
typedef struct { char tag; float x; float3 v; int n[2]; } Body;
#define I get_global_id(0)
kernel void add(global int *out, global const int *in) { out[I] = in[I] + 1; }
kernel void scale(global float *out, global const float *in) { out[I] = in[I] * 3; }
kernel void loose(global float *out, global const float *in) { out[I] = in[I] * 3; }
kernel void strict(global float *out, global const float *in) { out[I] = in[I] * 3; }
kernel void optional(global int *out, global const int *in) { out[I] = in ? in[I] : 7; }
kernel void ids(global int *out) { out[I - get_global_offset(0)] = I; }
kernel void groups(global int *out) { out[I] = get_local_size(0); }
kernel void residual(global float *out, global const float *a) {
    out[I] = a[I] * a[I] - a[I] * a[I];
}
kernel void cancel(global float *out, global const float *a, global const float *c) {
    out[I] = a[I] * a[I] - c[I];
}
kernel void expm(global float *out, global const float *a) { out[I] = exp(a[I]) - 1; }
kernel void shifted(global float *out) { float c; out[I] = sincos(I + 0.5f, &c) / 64 + 1 - 1; }
kernel void compact(global int *count, global int *out) { out[atomic_inc(count)] = I; }
kernel void winner(global int *last, global int *total) { atomic_xchg(last, I); atomic_inc(total); }
kernel void bodies(global Body *out) {
    out[I].tag = 1; out[I].x = 0.1f; out[I].v = (float3)(2); out[I].n[0] = out[I].n[1] = 3;
}
kernel void unset(global int *out, int which) {
    int values[4];
    values[which] = 5;
    out[I] = values[I];
}
kernel void clipped(global float2 *out) { float2 v; v.x = 1; out[I] = fmax(v, 0.0f); }
kernel void far(global int *out) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I % 3072 == 5) out[0] = I;
}
kernel void race(global int *out) {
    out[0] = I;
}
"""
BODY = np.dtype(
    {
        "names": ["tag", "x", "v", "n"],
        "formats": ["i1", "f4", "3f4", "2i4"],
        "offsets": [0, 4, 16, 32],
        "itemsize": 48,
    }
)
TEST = "app/test_a.py::test_it[1]"
SECRET = 123456789


class Writer:
    def __init__(self, folder):
        self.folder, self.launches = folder, []
        (folder / CONTENTS).mkdir(parents=True)

    def content(self, data):
        data = data.encode() if isinstance(data, str) else data.data.tobytes()
        name = hashlib.sha256(data).hexdigest()
        (self.folder / CONTENTS / name).write_bytes(zlib.compress(data))
        return f.Content(name, len(data))

    def add(self, kernel, *memory, size, local=None, offset=0, arguments=None, units=None):
        """Each memory is its contents, or those before and after."""
        pairs = [each if isinstance(each, tuple) else (each, each) for each in memory]
        whole = [f.Buffer(i, 0, before.nbytes) for i, (before, _) in enumerate(pairs)]
        launch = f.Launch(
            TEST,
            kernel,
            1 + sum(each.kernel == kernel for each in self.launches),
            f.Device("Some GPU", "Some platform", "1"),
            f.Program(tuple(units or [self.unit(KERNELS)])),
            (size,),
            local and (local,),
            (offset,),
            tuple(arguments or whole),
            tuple(f.Memory(*map(self.content, pair)) for pair in pairs),
        )
        self.launches.append(launch)

    def unit(self, text, *options, header=""):
        includes = (f.Include("/gone/h.h", self.content(header)),) if header else ()
        return f.Unit(self.content(text), options, ("/gone",), includes)

    def save(self, *omissions):
        index = f.Index(f.FORMAT, f.Caps(), tuple(self.launches), omissions)
        (self.folder / INDEX).write_text(json.dumps(dataclasses.asdict(index)))


def changed(values, index, value):
    values = values.copy()
    values[index] = value
    return values


IMAGES = """
kernel void shift(read_only image1d_t a, sampler_t s, write_only image1d_t b, float by) {
    int i = get_global_id(0);
    write_imagef(b, i, read_imagef(a, s, i + 0.5f + by));
}
"""


def write_images(w):
    def add(out, by, bits=0x22, order=0x10B0):
        codes = {"f": 0x10DE, "u": 0x10D2}
        a, b = (
            f.Image(i, 0, each.nbytes, (8,), 0, order, codes[each.dtype.kind])
            for i, each in enumerate((row, out))
        )
        arguments = [a, f.Sampler(bits), b, f.Value(np.float32(by).tobytes().hex())]
        w.add("shift", row, (0 * out, out), size=8, arguments=arguments, units=[w.unit(IMAGES)])

    def blend(weight):
        return np.float32(row + weight * np.diff(row, append=row[-1]))

    row = np.float32([0, 1, 0.1, 0.9, 0.3, 0.3, 0.7, 0.25])
    add(blend(77 / 256), 0.3)  # As a GPU rounds the weight.
    add(blend(0.5), 0.3)
    add(changed(np.uint8(np.rint(255 * row)), 7, 63), 0, bits=0x12)  # 63.75, rounded down.
    add(changed(np.uint8(np.rint(255 * row)), 7, 62), 0, bits=0x12)
    add(row, 0, bits=0x10, order=0x10BA)
    add(row, 1, bits=0x10)


def write_arguments(w):
    ints, zeros = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    w.add("add", (zeros, ints + 1), ints, size=8)
    w.add("add", (zeros, changed(ints + SECRET + 1, 5, SECRET + 8)), ints + SECRET, size=8)
    w.add("add", (ints, ints + 1), size=8, arguments=[f.Buffer(0, 0, 32)] * 2)
    pool = np.arange(512, dtype=np.int32)
    parts = [f.Buffer(0, 1024, 32), f.Buffer(0, 0, 2048)]
    w.add("add", (pool, changed(pool, slice(256, 264), ints + 1)), size=8, arguments=parts)
    w.add("add", zeros[:5], ints, size=8)
    for null in (f.Local(8), f.Value("00" * 8)):
        w.add("optional", (zeros, zeros + 7), size=8, arguments=[f.Buffer(0, 0, 32), null])
    w.add("ids", (zeros, ints + 100), size=8, offset=100)
    w.add("groups", (zeros, zeros + 2), size=8)
    w.add("groups", (zeros, zeros + 2), size=8, local=4)
    w.add("groups", np.zeros(8192, np.int32), size=8192, local=8192)
    w.add("race", zeros, size=8)
    wide = np.zeros(4096, np.int32)
    w.add("groups", (wide, wide + 4096), size=4096, local=4096)
    w.add("far", wide, size=4096, local=4096)


def write_floats(w):
    a = np.random.default_rng(1).uniform(1, 2, 256).astype(np.float32)
    zeros, exact = np.zeros_like(a), a.astype(np.float64) ** 2
    w.add("scale", (zeros, np.nextafter(a * 3, 9)), a, size=256)
    w.add("strict", (zeros, np.nextafter(a * 3, 9)), a, size=256)
    for factor in (3.003, 3.3):
        w.add("loose", (zeros, a * np.float32(factor)), a, size=256)
    uneven = changed(a * 1e9, 7, 1e-3)
    w.add("scale", (zeros, changed(uneven * 3, 7, 3.003e-3)), uneven, size=256)
    w.add("scale", (zeros, changed(a * 3, 2, np.nan)), a, size=256)
    fused = (exact - a * a).astype(np.float32)
    w.add("residual", (zeros, -fused), a, size=256)
    w.add("cancel", (zeros, fused), a, a * a, size=256)
    w.add("cancel", (zeros, changed(fused, 9, 0.01)), a, a * a, size=256)
    small = a * np.float32(1e-4)
    w.add("expm", (zeros, np.nextafter(np.exp(small), 2) - 1), small, size=256)
    sines = np.sin(np.arange(256) + 0.5) / 64
    for error in (2**-22, 1e-3):
        off = (sines * (1 + error)).astype(np.float32) + np.float32(1) - np.float32(1)
        w.add("shifted", (zeros, off), size=256)


def write_orders_and_structs(w):
    w.add("clipped", (np.float32([0, 0]), np.float32([1, 7])), size=1)
    ints, zeros = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    count, order = (zeros[:1], np.int32([8])), np.int32([3, 1, 4, 0, 5, 2, 7, 6])
    w.add("compact", count, (zeros, order), size=8, local=4)
    w.add("compact", count, (zeros, changed(order, 0, 1)), size=8, local=4)
    w.add("winner", (zeros[:1], ints[4:5]), count, size=8, local=4)
    w.add("winner", (zeros[:1], ints[4:5]), (zeros[:1], np.int32([7])), size=8, local=4)
    for last in (3, 4):
        raw = np.full(2 * BODY.itemsize, 0xAB, np.uint8)
        body = raw.view(BODY)
        body["tag"], body["x"], body["v"], body["n"] = 1, np.nextafter(np.float32(0.1), 1), 2, 3
        body["n"][1, 1] = last
        w.add("bodies", (np.zeros_like(raw), raw), size=2)
    for five in (5, 6):
        arguments = [f.Buffer(0, 0, 16), f.Value("01000000")]
        w.add("unset", (zeros[:4], np.int32([91, five, 92, 93])), size=4, arguments=arguments)


def write_programs(w):
    out = (np.int32([0]), np.int32([5]))
    header = "#pragma once\ntypedef struct { int n; } S;\nint f(void);"
    parts = [
        w.unit("#include <h.h>\nint f(void) { return N; }", "-DN=2", header=header),
        w.unit(
            '#include "h.h"\nkernel void k(global S *s) { s->n = f() + N; }', "-DN=3", header=header
        ),
    ]
    w.add("k", out, size=1, units=parts)
    for name, value in (("lanes", "get_sub_group_size()"), ("broken", "undeclared")):
        text = f"kernel void {name}(global int *out) {{ *out = {value}; }}"
        w.add(name, out, size=1, units=[w.unit(text)])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("replay"))
    tolerances = 'replay_tolerances: {"lo*": {rtol: 1e-2}, strict: {rtol: 0}}'
    project.write("kernelgate.yaml", f"targets: [llvm, opencl-cpu]\nsuites: [./kept]\n{tolerances}")
    writer = Writer(project.root / "kept")
    for write in (write_arguments, write_floats, write_orders_and_structs, write_programs):
        write(writer)
    write_images(writer)
    writer.save(
        f.Omission(TEST, "add", "at most 32 for each kernel", 1000, capped=True),
        f.Omission(TEST, "blur", "an argument is a pipe", 1, capped=False),
    )
    return project


@pytest.fixture(scope="module")
def ran(project):
    return project.run("--target", "llvm", workers=1)


def case(ran, name, target="llvm"):
    return ran.cases(target)[f"test_it[1]::{name}"]


@pytest.mark.parametrize(
    "name",
    [
        *("add@1", "add@3", "add@4", "optional@1", "optional@2", "ids@1", "groups@1", "groups@4"),
        *("k@1", "scale@1", "loose@1", "residual@1", "cancel@1", "expm@1", "shifted@1"),
        *("compact@1", "winner@1", "bodies@1", "unset@1", "clipped@1", "shift@1", "shift@3"),
    ],
)
def test_what_devices_may_differ_in_passes(ran, name):
    assert case(ran, name)["status"] == "pass", case(ran, name)["message"]


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("shift@2", "6 of 8 float32 values differ, first at b[0][0]"),
        ("shift@4", "first at b[7][0], and by up to 2 at b[7][0]; a normalised channel"),
        ("add@2", "1 of 8 int32 values differs, first at out[5], and by up to 2 "),
        ("groups@2", "8 of 8 int32 values differ"),
        ("scale@2", "by up to 3e-06 at out[7] (0.001 of the recorded value)"),
        ("strict@1", "rtol is 0 and atol 0"),
        ("loose@2", "rtol is 0.01 and atol 0"),
        ("scale@3", "at out[2] one is NaN"),
        ("cancel@2", "1 of 256 float32 values differs, first at out[9]"),
        ("shifted@2", "of 256 float32 values differ"),
        ("compact@2", "in 'out'"),
        ("winner@2", "recording in 'total'\n"),
        ("bodies@2", "first at out[1].n[1]"),
        ("unset@2", "1 of 4 int32 values differs, first at out[1]"),
    ],
)
def test_a_value_that_no_device_may_give_fails(ran, name, where):
    found = case(ran, name)
    assert found["status"] == "fail"
    assert where in found["message"]
    assert "on llvm differs" in found["message"]
    assert "Some GPU" in found["message"]
    assert "wrong" not in found["message"]


def test_a_pass_says_what_was_not_compared(ran):
    assert "the order of atomics: 'last'" in case(ran, "winner@1")["message"]


def test_a_finding_names_the_test_the_kernel_and_the_line(ran):
    line = KERNELS.split("\n").index("    out[0] = I;") + 1
    message = case(ran, "race@1")["message"]
    assert message.startswith(f"data race in kernel 'race' at source.cl:{line}")
    assert "out[0] = I;" in message
    assert TEST in message
    assert "work-item 3077 of group 0 writes" in case(ran, "far@1")["message"]
    assert "on image 'a', pixel 8" in case(ran, "shift@6")["message"]
    assert "it has 5 elements" in case(ran, "add@5")["message"]


def test_the_reason_for_a_cap_names_no_class(ran):
    assert case(ran, "add@more")["message"].startswith("1,000 launches over a cap")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("add@more", "1,000 launches over a cap: at most 32"),
        ("blur@more", "an argument is a pipe"),
        ("shift@5", "its image 'a' has a format that cannot be replayed"),
        ("groups@3", "over the limit of 4096"),
        ("lanes@1", "size of a sub-group"),
    ],
)
def test_what_cannot_be_replayed_is_a_skip_with_its_reason(ran, name, reason):
    assert case(ran, name)["status"] == "skip"
    assert reason in case(ran, name)["message"]


def test_a_kernel_that_should_build_and_does_not_is_red(ran):
    assert case(ran, "broken@1")["status"] == "build-error"


def test_no_report_holds_a_recorded_value(ran):
    for file in filter(lambda each: each.is_file(), ran.out.rglob("*")):
        assert str(SECRET)[:7].encode() not in file.read_bytes(), file


def test_aliases_slices_offsets_and_null_pointers_replay_on_opencl(project):
    names = ("add@3", "add@4", "optional@1", "ids@1")
    chosen = [word for name in names for word in ("--case", f"{TEST}::{name}")]
    ran = project.run("--target", "opencl-cpu", "--out", "opencl", *chosen)
    assert list(ran.statuses("opencl-cpu").values()) == ["pass"] * 4
    assert ran.code == 0


def test_the_rerun_command_runs_the_one_launch(project, ran):
    (line,) = {each for each in ran.output.splitlines() if "rerun:" in each and "add@2" in each}
    again = project.command(*shlex.split(line.partition("kernelgate")[2]), "-n", "0")
    assert again.statuses() == {"test_it[1]::add@2": "fail"}


def test_a_repro_shows_a_difference_without_the_recording(project, ran):
    made = project.command("repro", ran.out, f"{TEST}::add@2", "--out", "sent")
    assert made.code == 0
    tried = subprocess.run([sys.executable, made.out / "repro.py"], capture_output=True, text=True)
    assert tried.returncode == 1
    assert "run.check(" in (made.out / "repro.py").read_text()


def test_a_damaged_recording_is_an_error_that_names_the_cause(tmp_path):
    project = Project(tmp_path)
    project.write(f"mine/{INDEX}", "{")
    ran = project.run()
    assert ran.code == 1
    assert "is damaged" in ran.output
    assert "Traceback" not in ran.output


def test_coverage_has_the_recorded_launch_and_none_of_the_comparisons_runs(tmp_path):
    project = Project(tmp_path)
    header = "float third(float v) {\n    return v / 3;\n}\n"
    text = '#include "h.h"\nkernel void k(global float *x) {\n    x[0] = third(x[0]);\n}\n'
    w = Writer(project.root / "mine")
    w.add("k", (np.float32([3]), np.float32([5])), size=1, units=[w.unit(text, header=header)])
    w.save()
    results = project.run("--coverage").results
    assert "differs from the recording" in results["cases"][0]["message"]
    found = {each["path"]: (each["text"], each["lines"]) for each in results["coverage"]["files"]}
    names = [hashlib.sha256(each.encode()).hexdigest()[:8] for each in (header, text)]
    assert found == {
        f"h-{names[0]}.h": (header, {"2": 1}),
        f"k-{names[1]}.cl": (text, {"3": 1}),
    }
