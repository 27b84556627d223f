"""Global offsets, the order that events impose, and event timers."""

import math
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Mismatch, assert_close
from kernelgate.testing import UINT, Shape, Values, cases, full, random_values

from .opencl_host import advance, advanced, blames_driver, build_advance, download, upload

pytestmark = pytest.mark.only_on("opencl", reason="it uses OpenCL's queues and events")

OFFSETS_SOURCE = Path(__file__).with_name("opencl_offsets.cl")
#: No offset is a multiple of the group's side. A driver may compile apart for small ranges.
RANGES = (
    Shape.of(12, offset=(5,)),
    Shape.of(8, 3, offset=(0, 7)),
    Shape.of(8, 3, 2, offset=(3, 70001, 11)),
    # PoCL 7.1 cannot link get_global_offset in a loop. One case asks so, lest that hide the rest.
    Shape.of(8, 3, 2, offset=(3, 70001, 11), in_loop=1),
    replace(Shape.of(65540, offset=(70001,)), gates=("full_size",)),
    *full(
        Shape.of(4, offset=(2**31 + 1,)),
        Shape.of(65540, offset=(1,)),
        Shape.of(4, 1, 5, offset=(0, 0, 1)),
        Shape.of(8, 3, offset=(0, 0)),
    ),
)


@pytest.mark.feature("work_items")
@cases(shape=RANGES)
def test_a_global_offset_moves_global_ids_and_no_others(device: Device, shape: Shape) -> None:
    in_loop = int("in_loop" in shape.options)
    # In place of a kernel that it cannot link, PoCL 7.1 runs an earlier one of the same name.
    name = "locate_in_loop" if in_loop else "locate"
    program = device.build(OFFSETS_SOURCE, {"IN_LOOP": in_loop, "NAME": name})
    size, offset = shape.extents, shape.options["offset"]
    assert isinstance(offset, tuple)
    out = device.empty((math.prod(size), 2, 3), np.uint32)

    @blames_driver
    def on_device(native: Any, program: Any, out: Any) -> None:
        import pyopencl as cl

        kernel = cl.Kernel(program, name)
        kernel.set_arg(0, out)
        local = (4 if native.device.max_work_group_size >= 4 else 1, 1, 1)[: len(size)]
        cl.enqueue_nd_range_kernel(native.queue, kernel, size, local, offset).wait()

    device.call(on_device, program, out)
    unused = 3 - len(size)
    ids = np.indices((1,) * unused + size[::-1]).reshape(3, -1)[::-1].T
    offsets = np.broadcast_to(offset + (0,) * unused, ids.shape)
    answers = out.get()
    assert_close(answers[:, 0], (ids + offsets).astype(np.uint32), what="get_global_id")
    assert_close(answers[:, 1], offsets.astype(np.uint32), what="get_global_offset")


def runs_out_of_order(native: Any) -> bool:
    import pyopencl as cl

    mode = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    return bool(native.device.queue_properties & mode)


@pytest.mark.feature("runtime")
@cases(queues=("in_order", "two", "out_of_order"), link=("wait_list", "marker", "barrier"))
def test_commands_wait_for_their_events(
    device: Device, rng: np.random.Generator, queues: str, link: str
) -> None:
    """A user event holds back the first step, so a step that does not wait runs out of turn."""
    program = build_advance(device)
    if queues == "out_of_order" and not device.call(runs_out_of_order):
        pytest.skip("out-of-order queues are optional, and CL_DEVICE_QUEUE_PROPERTIES lacks them")
    words, steps = random_values(rng, UINT.dtype, 1009), range(1, 7)

    @blames_driver
    def on_device(native: Any, program: Any) -> tuple[list[int], list[int], Values]:
        import pyopencl as cl

        mode: Any = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        properties: Any = mode if queues == "out_of_order" else 0
        count = 2 if queues == "two" else 1
        made = [cl.CommandQueue(native.context, native.device, properties) for _ in range(count)]
        buffer, start = upload(native.context, words), cl.UserEvent(native.context)
        complete = cl.command_execution_status.COMPLETE
        events: list[Any] = [start]

        def ended() -> list[int]:
            return [step for step in steps if events[step].command_execution_status == complete]

        try:
            for step in steps:
                queue, after = made[step % count], events[-1:]
                if queues == "in_order" and step > 1:
                    after = []  # The queue alone must keep the order.
                elif link == "marker":
                    after = [cl.enqueue_marker(queue, wait_for=after)]
                elif link == "barrier":
                    cl.enqueue_barrier(queue, wait_for=after)
                    after = []
                events.append(advance(queue, program, buffer, step, after=after))
            time.sleep(0.01)  # Only a wrong driver uses this time.
            early = ended()
        finally:
            start.set_status(complete)
        for queue in made:
            queue.flush()
        events[-1].wait()
        for queue in made:
            queue.finish()
        return early, ended(), download(native.queue, buffer)

    early, ended, result = device.call(on_device, program)
    if early:
        raise Mismatch(f"steps {early} ended before the user event that they wait for")
    if ended != list(steps):
        raise Mismatch(f"after clFinish, only steps {ended} of {len(steps)} are complete")
    assert_close(result, advanced(words, *steps))


@pytest.mark.feature("runtime")
def test_nested_timers_agree_with_each_other_and_with_the_host(
    device: Device, rng: np.random.Generator
) -> None:
    """The outer timer spans all launches, and the inner one the two around a pause."""
    program = build_advance(device)
    words, rounds = random_values(rng, UINT.dtype, 257), 16

    @blames_driver
    def on_device(native: Any, program: Any) -> tuple[list[list[int]], int, int, int, Values]:
        import pyopencl as cl

        profiling = cl.command_queue_properties.PROFILING_ENABLE
        queue = cl.CommandQueue(native.context, native.device, profiling)
        buffer = upload(native.context, words)
        advance(queue, program, buffer, 0, 0).wait()  # A first launch may compile.
        began = time.perf_counter_ns()
        events = [advance(queue, program, buffer, addend, rounds) for addend in (1, 2)]
        queue.finish()
        pause = -time.perf_counter_ns()
        time.sleep(0.02)
        pause += time.perf_counter_ns()
        events += [advance(queue, program, buffer, addend, rounds) for addend in (3, 4)]
        queue.finish()
        total = time.perf_counter_ns() - began
        stamps = [
            [e.profile.queued, e.profile.submit, e.profile.start, e.profile.end] for e in events
        ]
        tick = native.device.profiling_timer_resolution
        return stamps, pause, total, tick, download(queue, buffer)

    stamps, pause, total, tick, result = device.call(on_device, program)
    assert_close(result, advanced(words, *np.repeat([1, 2, 3, 4], rounds)))
    for launch, times in enumerate(stamps):
        if times != sorted(times):
            raise Mismatch(f"launch {launch}: queued, submit, start, end are out of order: {times}")
    spans = [(start, end) for _, _, start, end in stamps]
    if any(end > start + tick for (_, end), (start, _) in pairwise(spans)):
        raise Mismatch(f"launches of an in-order queue overlap: {spans}")
    inner, outer = spans[2][1] - spans[1][0], spans[3][1] - spans[0][0]
    # The host's intervals enclose and are enclosed by the device's. Nothing specifies how well two
    # clocks agree, but Linux slews its own by at most 10%; and each end may be off by a tick.
    if inner < 0.9 * pause - 2 * tick:
        raise Mismatch(f"the inner timer gives {inner:,} ns around a pause of {pause:,} ns")
    if outer > total / 0.9 + 2 * tick:
        raise Mismatch(f"the outer timer gives {outer:,} ns inside {total:,} ns of the host's")
