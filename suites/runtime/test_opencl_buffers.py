"""Offset copies, fills and maps touch the right bytes, in buffers and in sub-buffers."""

import mmap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import UCHAR, UINT, Choice, Values, cases, random_values

from .opencl_host import advance, advanced, blames_driver, build_advance, download, upload

pytestmark = [
    pytest.mark.feature("runtime"),
    pytest.mark.only_on("opencl", reason="it uses OpenCL's buffer commands"),
]

WORDS = 1009
# In bytes. All are odd, so that a driver which moves whole words is wrong at both ends.
COUNT, FROM, TO = 1021, 13, 2051
SOURCE, TARGET = slice(FROM, FROM + COUNT), slice(TO, TO + COUNT)
# A box of bytes, and on each side its origin and its row and slice pitches.
BOX = (5, 3, 2)
NEAR, NEAR_PITCHES = (1, 2, 1), (7, 42)
FAR, FAR_PITCHES = (3, 1, 2), (11, 55)


def box(origin: tuple[int, ...], pitches: tuple[int, ...]) -> Values:
    z, y, x = np.indices(BOX[::-1]).reshape(3, -1) + np.array(origin[::-1])[:, None]
    return np.asarray(x + y * pitches[0] + z * pitches[1])


def write(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    cl.enqueue_copy(queue, buffer, host[SOURCE], dst_offset=TO)


def read(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    cl.enqueue_copy(queue, host[TARGET], buffer, src_offset=FROM)


def copy_in(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    other = upload(queue.context, host)
    cl.enqueue_copy(queue, buffer, other, byte_count=COUNT, src_offset=FROM, dst_offset=TO).wait()


def copy_within(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    cl.enqueue_copy(queue, buffer, buffer, byte_count=COUNT, src_offset=FROM, dst_offset=TO)


def fill(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    cl.enqueue_fill_buffer(queue, buffer, host[:16], 3 * 16, 7 * 16).wait()


def write_box(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    origins = {"host_origin": NEAR, "buffer_origin": FAR}
    pitches = {"host_pitches": NEAR_PITCHES, "buffer_pitches": FAR_PITCHES}
    cl.enqueue_copy(queue, buffer, host, region=BOX, **origins, **pitches)


def read_box(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    origins = {"buffer_origin": NEAR, "host_origin": FAR}
    pitches = {"buffer_pitches": NEAR_PITCHES, "host_pitches": FAR_PITCHES}
    cl.enqueue_copy(queue, host, buffer, region=BOX, **origins, **pitches)


def copy_box(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    origins = {"src_origin": NEAR, "dst_origin": FAR}
    pitches = {"src_pitches": NEAR_PITCHES, "dst_pitches": FAR_PITCHES}
    other = upload(queue.context, host)
    cl.enqueue_copy(queue, buffer, other, region=BOX, **origins, **pitches).wait()


def mapped(cl: Any, queue: Any, buffer: Any, flag: str, offset: int) -> Any:
    flags = getattr(cl.map_flags, flag)
    return cl.enqueue_map_buffer(queue, buffer, flags, offset, (COUNT,), np.uint8)[0]


def map_read(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    view = mapped(cl, queue, buffer, "READ", FROM)
    host[TARGET] = view
    view.base.release(queue)


def map_write(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    """The bytes of the mapping that are not written must survive."""
    view = mapped(cl, queue, buffer, "WRITE", TO)
    view[::2] = host[SOURCE][::2]
    view.base.release(queue)


def map_invalidate(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    view = mapped(cl, queue, buffer, "WRITE_INVALIDATE_REGION", TO)
    view[:] = host[SOURCE]
    view.base.release(queue)


def map_twice(cl: Any, queue: Any, buffer: Any, host: Values) -> None:
    source, target = mapped(cl, queue, buffer, "READ", FROM), mapped(cl, queue, buffer, "WRITE", TO)
    target[:] = source
    source.base.release(queue)
    target.base.release(queue)


@dataclass(frozen=True)
class Command(Choice):
    """`run` must have the effect of `to[to_bytes] = of[of_bytes]`, and no other."""

    run: Callable[[Any, Any, Any, Values], None]
    to: str
    to_bytes: slice | Values
    of: str
    of_bytes: slice | Values

    def __post_init__(self) -> None:
        if self.to == "buffer":
            object.__setattr__(self, "gates", ("partial_writes",))

    def __str__(self) -> str:
        return self.run.__name__


COMMANDS = (
    Command(write, "buffer", TARGET, "host", SOURCE),
    Command(read, "host", TARGET, "buffer", SOURCE),
    Command(copy_in, "buffer", TARGET, "host", SOURCE),
    Command(copy_within, "buffer", TARGET, "buffer", SOURCE),
    Command(fill, "buffer", slice(3 * 16, 10 * 16), "host", np.tile(np.arange(16), 7)),
    Command(write_box, "buffer", box(FAR, FAR_PITCHES), "host", box(NEAR, NEAR_PITCHES)),
    Command(read_box, "host", box(FAR, FAR_PITCHES), "buffer", box(NEAR, NEAR_PITCHES)),
    Command(copy_box, "buffer", box(FAR, FAR_PITCHES), "host", box(NEAR, NEAR_PITCHES)),
    Command(map_read, "host", TARGET, "buffer", SOURCE),
    Command(map_write, "buffer", np.r_[TARGET][::2], "host", np.r_[SOURCE][::2]),
    Command(map_invalidate, "buffer", TARGET, "host", SOURCE),
    Command(map_twice, "buffer", TARGET, "buffer", SOURCE),
)


@dataclass(frozen=True)
class Memory(Choice):
    name: str
    flags: tuple[str, ...]
    is_part: bool = False

    def __str__(self) -> str:
        return self.name


MEMORIES = (
    Memory("buffer", ("COPY_HOST_PTR",)),
    Memory("sub_buffer", ("COPY_HOST_PTR",), is_part=True),
    Memory("host", ("USE_HOST_PTR",), level="full"),
    Memory("sub_host", ("USE_HOST_PTR",), is_part=True, level="full"),
    Memory("pinned", ("ALLOC_HOST_PTR", "COPY_HOST_PTR"), level="full"),
    Memory("sub_pinned", ("ALLOC_HOST_PTR", "COPY_HOST_PTR"), is_part=True, level="full"),
)


def alignment_in_words(device: Device) -> int:
    return int(device.call(lambda native: native.device.mem_base_addr_align)) // 32


def at_start_of_page(values: Values) -> Values:
    """Drivers treat USE_HOST_PTR by its alignment, which must not be left to malloc's chance."""
    copy = np.frombuffer(mmap.mmap(-1, values.nbytes), values.dtype)
    copy[:] = values
    return copy


@cases(command=COMMANDS, memory=MEMORIES)
def test_a_command_between_two_kernels_moves_only_its_bytes(
    device: Device, rng: np.random.Generator, command: Command, memory: Memory
) -> None:
    program = build_advance(device)
    margin = 3 * alignment_in_words(device) if memory.is_part else 0
    words = random_values(rng, UINT.dtype, margin + WORDS + margin)
    host = random_values(rng, UCHAR.dtype, 4 * WORDS)
    run, flags = command.run, memory.flags

    @blames_driver
    def on_device(native: Any, program: Any) -> tuple[Values, Values]:
        import pyopencl as cl

        bits: Any = sum(getattr(cl.mem_flags, name) for name in flags)
        whole = cl.Buffer(native.context, bits, hostbuf=at_start_of_page(words))
        buffer = whole.get_sub_region(4 * margin, 4 * WORDS) if margin else whole
        advance(native.queue, program, buffer, 1)
        run(cl, native.queue, buffer, host)
        advance(native.queue, program, buffer, 2)
        return download(native.queue, whole), host

    words_after, host_after = device.call(on_device, program)

    part = words[margin : margin + WORDS]
    part[:] = advanced(part, 1)
    sides = {"buffer": part.view(np.uint8), "host": host}
    sides[command.to][command.to_bytes] = sides[command.of][command.of_bytes]
    part[:] = advanced(part, 2)
    assert_close(host_after, host, what="the host's bytes")
    assert_close(words_after, words, what="the buffer's words")


def test_sub_buffers_share_their_parents_memory_and_outlive_its_handle(
    device: Device, rng: np.random.Generator
) -> None:
    program, unit = build_advance(device), alignment_in_words(device)
    words = random_values(rng, UINT.dtype, 8 * unit + 7)
    # From the start; one word; two that overlap; the parent itself; up to the end.
    spans = [(0, unit), (unit, 1), (2 * unit, 3 * unit + 1), (3 * unit, 3 * unit - 1)]
    spans += [(0, words.size), (7 * unit, unit + 7)]

    @blames_driver
    def on_device(native: Any, program: Any) -> tuple[Values, Values]:
        whole = upload(native.context, words)
        parts = [
            whole.get_sub_region(4 * start, 4 * count) if count < words.size else whole
            for start, count in spans
        ]
        for addend, part in enumerate(parts):
            advance(native.queue, program, part, addend).wait()
        seen = download(native.queue, whole)
        whole.release()
        advance(native.queue, program, parts[2], 9)
        return seen, download(native.queue, parts[2])

    parent, orphan = device.call(on_device, program)
    for addend, (start, count) in enumerate(spans):
        words[start : start + count] = advanced(words[start : start + count], addend)
    assert_close(parent, words, what="the parent")
    start, count = spans[2]
    assert_close(orphan, advanced(words[start : start + count], 9), what="the last sub-buffer")
