"""Reading a recording that was moved, damaged or written by another release."""

import hashlib
import json
import zlib

import pytest

from kernelgate.errors import ConfigError
from kernelgate.recording.format import Caps, read_recording
from kernelgate.recording.watch import watch

DATA = b"12345678"
NAME = hashlib.sha256(DATA).hexdigest()
CONTENT = {"sha256": NAME, "size": len(DATA)}
IMAGE = {"kind": "image", "memory": 0, "offset": 0, "size": 8, "extents": [2], "layers": 0}
IMAGE |= {"channel_order": 0x10B0, "channel_type": 0x10DE}


def write(folder, version=1, include="/a/b.h", **changes):
    """Format 1, spelled out, so that a change to the classes cannot change it unseen."""
    unit = {
        "source": CONTENT,
        "options": ["-DN=1"],
        "include_dirs": ["/a"],
        "includes": [{"path": include, "content": CONTENT}],
    }
    launch = {
        "test": "t",
        "kernel": "k",
        "number": 1,
        "device": {"name": "d", "platform": "p", "driver_version": "1"},
        "program": {"units": [unit], "link_options": []},
        "global_size": [2],
        "local_size": None,
        "global_offset": [0],
        "arguments": [
            {"kind": "buffer", "memory": 0, "offset": 4, "size": 4},
            {"kind": "value", "hex": "01"},
            {"kind": "local", "size": 16},
        ],
        "memory": [{"before": CONTENT, "after": None}],
    }
    index = {
        "format": version,
        "caps": {"launches_per_kernel": 1, "launch_size": 8, "total_size": 8},
        "launches": [launch | changes],
        "omissions": [{"test": "t", "kernel": "k", "reason": "r", "launches": 2, "capped": True}],
    }
    (folder / "contents").mkdir(parents=True)
    (folder / "contents" / NAME).write_bytes(zlib.compress(DATA))
    (folder / "recording.json").write_text(json.dumps(index))
    return folder


def first_memory(folder):
    recording = read_recording(folder)
    return recording.read(recording.launches[0].memory[0].before)


def test_format_1_opens(tmp_path):
    assert first_memory(write(tmp_path)) == DATA


def test_format_2_has_images(tmp_path):
    [launch] = read_recording(write(tmp_path, version=2, arguments=[IMAGE])).launches
    assert launch.arguments[0].layout.type_name == "image1d_t"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ConfigError, match=r"format 3.*upgrade"):
        read_recording(write(tmp_path, version=3))


@pytest.mark.parametrize(
    "changes",
    [
        {"global_size": [1, 2]},
        {"arguments": [{"kind": "sampler", "bits": 0x1E}]},
        {"arguments": [IMAGE | {"extents": [3]}]},
        {"arguments": [IMAGE | {"offset": 4}]},
        {"arguments": [{"kind": "buffer", "memory": 0, "offset": 5, "size": 4}]},
        {"arguments": [{"kind": "buffer", "memory": 1, "offset": 0, "size": 4}]},
        {"arguments": [{"kind": "value", "hex": "xyz"}]},
        {"memory": [{"before": {"sha256": "../recording.json", "size": 8}, "after": None}]},
        {"include": "../b.h"},
    ],
)
def test_an_index_that_makes_no_sense_is_refused(tmp_path, changes):
    with pytest.raises(ConfigError, match=r"damaged: recording\.json: launches\.0"):
        read_recording(write(tmp_path, **changes))


@pytest.mark.parametrize("name", ["recording.json", f"contents/{NAME}"])
@pytest.mark.parametrize("content", [None, b"", b"[]", b"\xff{", zlib.compress(b"87654321")])
def test_a_missing_or_damaged_file_is_named(tmp_path, name, content):
    path = write(tmp_path) / name
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ConfigError, match=f"damaged: {name}"):
        first_memory(tmp_path)


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    contents = write(tmp_path / "recording") / "contents"
    contents.symlink_to(contents.rename(tmp_path / "outside"))
    with pytest.raises(ConfigError, match="leads out"):
        first_memory(tmp_path / "recording")


def test_an_include_is_restored_below_the_root_whatever_its_path(tmp_path):
    recording = read_recording(write(tmp_path / "recording", include="/../../b.h"))
    recording.restore(recording.launches[0].program.units[0], tmp_path / "deep/root")
    assert list(tmp_path.rglob("b.h")) == [tmp_path / "deep/root/b.h"]


def test_a_file_that_the_program_wrote_in_the_folder_does_not_cost_the_recording(tmp_path):
    with watch(Caps()) as watching:
        (log := tmp_path / "train.log").write_text("mine")
        watching.save(tmp_path, str)
    assert (read_recording(tmp_path).launches, log.read_text()) == ((), "mine")


def test_saving_replaces_a_recording_and_nothing_else(tmp_path):
    notes = write(tmp_path) / "contents/notes.txt"
    notes.write_text("mine")
    with watch(Caps()) as watching:
        with pytest.raises(ConfigError, match="other than a recording"):
            watching.save(tmp_path, str)
        assert first_memory(tmp_path) == DATA
        notes.unlink()
        watching.save(tmp_path, str)
    assert read_recording(tmp_path).launches == ()
    assert not list((tmp_path / "contents").iterdir())
