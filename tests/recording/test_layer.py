"""The OpenCL layer, under a real program on a real driver."""

import ctypes.util
import os
import shutil
import signal
import subprocess
import sys
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from kernelgate.recording import library
from kernelgate.recording.counts import COMPLETE, Counts
from kernelgate.recording.format import Buffer, Caps, Local, Recording, Value, read_recording
from kernelgate.recording.watch import watch
from kernelgate.toolchain.compiler import find_preprocessor

pytestmark = pytest.mark.skipif(
    not (Path("/etc/OpenCL/vendors/pocl.icd").exists() and ctypes.util.find_library("OpenCL")),
    reason="needs the system's PoCL and loader",
)

SCENES = Path(__file__).with_name("layer_programs") / "scenes.py"
START = np.arange(256, dtype=np.int32)
LAUNCHES = {
    **dict.fromkeys(("plain", "aliased", "hidden", "null_and_local", "child", "includes"), 1),
    **dict.fromkeys(("from_binary", "linked", "cloned", "svm", "image", "task"), 1),
    **dict.fromkeys(("sub_buffers", "several_queues", "forked"), 2),
    **dict.fromkeys(("repeated", "user_event"), 3),
    "nothing": 0,
    "refused": 0,
    "threads": 12,
    "long_loop": 2001,
}
DEFAULT_CAPS = Caps()


@dataclass
class Watched:
    counts: Counts
    recording: Recording | None
    folder: Path

    def counted(self):
        totals = Counter()
        for each in self.counts.launches:
            totals[each.origin.test] += each.launches
        return totals

    def launches(self, test):
        return [each for each in self.recording.launches if each.test == test]

    def omissions(self, test):
        return [each for each in self.recording.omissions if each.test == test]

    def ints(self, content):
        return np.frombuffer(self.recording.read(content), np.int32)


def run(folder, scenes, caps=DEFAULT_CAPS, status=0):
    with watch(caps) as watching:
        base = {**os.environ, "OCL_ICD_VENDORS": "pocl.icd", "PYOPENCL_NO_CACHE": "1"}
        command = [sys.executable, SCENES, *scenes]
        done = subprocess.run(command, env=watching.environment(base), cwd=folder, timeout=300)
        assert done.returncode == status
        recording = None
        if caps:
            watching.save(folder / "saved", lambda origin: origin.test)
            recording = read_recording(Path(shutil.move(folder / "saved", folder / "moved")))
        return Watched(watching.counts(), recording, folder)


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    return run(tmp_path_factory.mktemp("scenes"), LAUNCHES)


def test_each_accepted_launch_counts_for_its_test(watched):
    assert watched.counted() == Counter(LAUNCHES)
    assert watched.counts.problems == ()
    devices = {each.device for each in watched.counts.launches}
    assert devices == {watched.recording.launches[0].device.name} != {""}


def test_counting_alone_survives_a_kill(tmp_path):
    scenes = ["threads", "user_event", "task", "killed"]
    counted = run(tmp_path, scenes, caps=None, status=-signal.SIGKILL).counted()
    assert counted == {"threads": 12, "user_event": 3, "task": 1, "killed": 1}


def test_a_kernel_that_is_never_launched_is_among_the_built(watched):
    launched = {("opencl", each.kernel) for each in watched.counts.launches}
    assert watched.counts.built - launched == {("opencl", "idle")}


def test_a_child_names_its_ancestors(watched):
    [count] = [each for each in watched.counts.launches if each.origin.test == "child"]
    child, parent = count.origin.lineage
    assert child.arguments[2:] == ("--unmarked", "plain")
    assert parent.arguments[2:] == tuple(LAUNCHES)
    assert Path(parent.folder) == watched.folder


def test_every_launch_is_recorded_or_has_a_reason(watched):
    for test, count in {**LAUNCHES, "repeated": 1}.items():
        omitted = sum(each.launches for each in watched.omissions(test))
        assert len(watched.launches(test)) + omitted == count, test


def test_a_launch_has_its_geometry_arguments_and_memory(watched):
    [launch] = watched.launches("plain")
    assert (launch.global_size, launch.local_size, launch.global_offset) == ((8,), (1,), (2,))
    assert launch.arguments == (Buffer(0, 0, 1024), Buffer(1, 0, 1024), Value("05000000"))
    out, given = launch.memory
    assert out.before == given.before == given.after
    assert (watched.ints(out.before) == START).all()
    assert (watched.ints(out.after) == START + 5 * ((START >= 2) & (START < 10))).all()


def test_arguments_share_a_memory_only_if_they_overlap(watched):
    assert watched.launches("aliased")[0].arguments[:2] == (Buffer(0, 0, 1024),) * 2
    overlapping, apart = watched.launches("sub_buffers")
    assert overlapping.arguments[:2] == (Buffer(0, 512, 256), Buffer(0, 0, 640))
    assert (watched.ints(overlapping.memory[0].before) == START[:192]).all()
    assert (watched.ints(apart.memory[0].before)[8:] == START[136:192]).all()
    assert apart.arguments[:2] == (Buffer(0, 0, 256), Buffer(1, 0, 128))


def test_a_null_pointer_and_local_memory_have_no_memory(watched):
    [launch] = watched.launches("null_and_local")
    assert launch.arguments[1] in (Value("00" * 8), Local(8))
    assert (launch.arguments[2], launch.local_size, len(launch.memory)) == (Local(48), None, 1)


@pytest.mark.parametrize(
    "test", ["hidden", "several_queues", "user_event", "threads", "cloned", "task", "long_loop"]
)
def test_memory_after_is_what_that_launch_alone_makes_of_memory_before(watched, test):
    assert watched.launches(test)
    for launch in watched.launches(test):
        out, given, amount = launch.arguments
        items = slice(launch.global_offset[0], launch.global_offset[0] + launch.global_size[0])
        expected = watched.ints(launch.memory[out.memory].before).copy()
        expected[items] = watched.ints(launch.memory[given.memory].before)[items]
        expected[items] += np.frombuffer(amount.data, np.int32)
        assert (watched.ints(launch.memory[out.memory].after) == expected).all()


@pytest.mark.parametrize(("test", "words"), [("user_event", "user event"), ("svm", "SVM")])
def test_what_cannot_be_recorded_says_why(watched, test, words):
    [omission] = watched.omissions(test)
    assert words in omission.reason
    assert not omission.capped


def test_images_and_samplers_are_recorded(watched):
    [launch] = watched.launches("image")
    a, sampler, b, c, same = launch.arguments
    assert sampler.bits == 0x14
    shapes = [(each.layout.type_name, each.shape) for each in (a, b, c)]
    assert shapes == [("image2d_t", (2, 3)), ("image2d_array_t", (2, 2, 3)), ("image1d_t", (2,))]
    assert (c.memory, c.size, same.size) == (same.memory, 32, 1024)
    pixels = START.reshape(-1, 4, 4)[:2, :3]
    assert (watched.ints(launch.memory[a.memory].before) == pixels.ravel()).all()
    written = watched.ints(launch.memory[b.memory].after).reshape(2, 2, 3, 4)[1]
    assert (written == pixels + START[4:8]).all()


def test_includes_are_kept_as_they_were_at_the_build(watched, tmp_path):
    [unit] = watched.launches("includes")[0].program.units
    restored = watched.recording.restore(unit, tmp_path)
    assert restored.options == ("-DEXTRA=1",)
    folders = [f"-I{each}" for each in restored.include_dirs]
    command = [*find_preprocessor(), "-E", "-xc", *restored.options, *folders, "-"]
    assert "(40 + 1 + 1)" in subprocess.check_output(command, input=restored.text, text=True)


def test_a_binary_is_traced_to_its_source_only_within_a_run(watched, tmp_path):
    [unit] = watched.launches("from_binary")[0].program.units
    assert unit.options == ("-DVALUE=7",)
    assert watched.recording.read(unit.source).startswith(b"kernel void fill")
    shutil.copy(watched.folder / "binary", tmp_path)
    [omission] = run(tmp_path, ["stored_binary"]).recording.omissions
    assert "built before this run" in omission.reason


def test_a_linked_program_has_its_parts_and_their_headers(watched, tmp_path):
    main, part = watched.launches("linked")[0].program.units
    assert part.options == ("-DNINE=9",)
    first_folder = watched.recording.restore(main, tmp_path).include_dirs[0]
    assert (first_folder / "value.h").read_text().startswith("int value")


def test_the_cap_keeps_room_for_late_values_and_geometries(watched):
    launches = watched.launches("long_loop")
    assert len(launches) <= DEFAULT_CAPS.launches_per_kernel
    assert launches[-1].global_size == (16,)
    assert int.from_bytes(launches[-2].arguments[2].data, "little") > 100
    assert [each.capped for each in watched.omissions("long_loop")] == [True]


def test_the_caps_on_size_hold(tmp_path):
    capped = run(tmp_path, ["plain", "long_loop"], Caps(launch_size=1024, total_size=16384))
    assert "1024 bytes" in capped.omissions("plain")[0].reason
    assert "16384 bytes" in capped.omissions("long_loop")[0].reason
    assert 1 < len(capped.launches("long_loop")) < 8


def test_contents_are_stored_once_and_compressed(watched):
    files = list((watched.recording.folder / "contents").iterdir())
    memory = [each for launch in watched.recording.launches for each in launch.memory]
    held = [zlib.decompress(each.read_bytes()) for each in files]
    assert (
        held.count(START.tobytes()) == 1 < [each.before for each in memory].count(memory[0].before)
    )
    stored = watched.recording.folder / "contents" / memory[0].before.sha256
    assert stored.stat().st_size < memory[0].before.size / 2


def test_a_launch_that_crashes_is_recorded_without_its_outcome(tmp_path):
    crashed = run(tmp_path, ["crashed"], status=-signal.SIGSEGV)
    [memory] = crashed.launches("crashed")[0].memory
    assert memory.after is None
    assert (crashed.ints(memory.before) == START).all()


def test_no_launch_differs_from_no_count(tmp_path, monkeypatch):
    with watch() as watching:
        assert watching.counts() == Counts((), frozenset(), frozenset(), ())
        (watching.folder / COMPLETE).unlink()
        assert "could not write" in dict(watching.counts().problems)["opencl"]
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(library, "_INSTALLED", tmp_path)
    monkeypatch.setattr(library, "_compilers", list)
    with watch() as watching:
        assert "no C compiler" in dict(watching.counts().problems)["opencl"]


def test_an_installed_layer_needs_no_compiler_and_no_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "_INSTALLED", tmp_path / "built")
    library.install_layer()
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setattr(library, "_compilers", list)
    assert library.opencl_layer().startswith(b"\x7fELF")


def test_the_users_layers_stay_and_an_outer_watch_gives_way():
    with watch() as outer, watch() as inner:
        environment = inner.environment(outer.environment({"OPENCL_LAYERS": "theirs.so"}))
        own, theirs = environment["OPENCL_LAYERS"].split(":")
        assert (Path(own).parent, theirs) == (inner.folder, "theirs.so")


@pytest.mark.parametrize(("platform", "off"), [("Portable Computing Language", False), ("", True)])
def test_pyopencls_cache_is_turned_off_only_where_it_may_be_in_use(platform, off):
    with watch(DEFAULT_CAPS) as watching:
        assert ("PYOPENCL_NO_CACHE" in watching.environment({}, platform)) == off
