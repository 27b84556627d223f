"""CUDA's host side: streams, events, copies at offsets, and binaries in files."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kernelgate import Device, Mismatch, Version, assert_close
from kernelgate.testing import GROUP, Values, cases, random_values

pytestmark = [
    pytest.mark.feature("runtime"),
    pytest.mark.only_on("cuda", reason="it calls CUDA's driver API"),
]

SOURCE = Path(__file__).with_name("streams.cu")
BLOCKS = 3
COUNT = BLOCKS * GROUP
MULTIPLIER = 1664525
#: Enough to last milliseconds, which is hundreds of times as long as starting a launch takes.
MANY_STEPS = 2_000_003
#: CU_STREAM_NON_BLOCKING: the default stream orders nothing in such a stream.
NON_BLOCKING = 1


def launch_advance(
    kernel: Any, x: int, out: int, increment: int, steps: int, stream: Any = None
) -> None:
    numbers = map(np.uint32, (MULTIPLIER, increment, steps))
    kernel(x, out, *numbers, block=(GROUP, 1, 1), grid=(BLOCKS, 1), stream=stream)


def advance(x: Values, increment: int, steps: int) -> Values:
    """In closed form: a**n * x + c * (a**n - 1) / (a - 1), modulo 2**32."""
    power = pow(MULTIPLIER, steps, (MULTIPLIER - 1) << 32)
    added = increment * ((power - 1) // (MULTIPLIER - 1))
    return x * np.uint32(power % 2**32) + np.uint32(added % 2**32)


def test_each_stream_runs_its_copies_and_kernels_in_order(
    device: Device, rng: np.random.Generator
) -> None:
    def run(native: Any, program: Any, x: Values, *buffers: int) -> Values:
        cuda, kernel = native.driver, program.function("advance")
        sent, received = cuda.pagelocked_empty_like(x), cuda.pagelocked_zeros_like(x)
        sent[:] = x
        streams = [cuda.Stream(NON_BLOCKING) for _ in buffers]
        for row, (stream, buffer) in enumerate(zip(streams, buffers, strict=True)):
            cuda.memcpy_htod_async(buffer, sent[row], stream)
            launch_advance(kernel, buffer, buffer, 1, MANY_STEPS, stream)
            launch_advance(kernel, buffer, buffer, 2, 1, stream)
            cuda.memcpy_dtoh_async(received[row], buffer, stream)
        for stream in streams:
            stream.synchronize()
        return np.array(received)

    program = device.build(SOURCE)
    x = random_values(rng, np.uint32, 4, COUNT)
    received = device.call(run, program, x, *(device.empty(COUNT, x.dtype) for _ in x))
    assert_close(received, advance(advance(x, 1, MANY_STEPS), 2, 1))


def test_a_stream_waits_for_an_event_of_another(device: Device, rng: np.random.Generator) -> None:
    def run(native: Any, program: Any, x: int, middle: int, out: int) -> None:
        cuda, kernel = native.driver, program.function("advance")
        producer, consumer = cuda.Stream(NON_BLOCKING), cuda.Stream(NON_BLOCKING)
        launch_advance(kernel, x, middle, 1, MANY_STEPS, producer)
        produced = cuda.Event().record(producer)
        consumer.wait_for_event(produced)
        launch_advance(kernel, middle, out, 2, 1, consumer)
        consumer.synchronize()

    program = device.build(SOURCE)
    x = random_values(rng, np.uint32, COUNT)
    middle, out = device.empty(COUNT, x.dtype), device.empty(COUNT, x.dtype)
    device.call(run, program, device.array(x), middle, out)
    assert_close(out.get(), advance(advance(x, 1, MANY_STEPS), 2, 1))


def test_nested_timers_fit_between_the_kernels_and_the_hosts_clock(device: Device) -> None:
    def run(native: Any, program: Any, cycles: list[int]) -> tuple[list[float], float, float]:
        cuda, idle = native.driver, program.function("idle")
        stream, timers = cuda.Stream(NON_BLOCKING), []
        began = time.perf_counter()
        first = cuda.Event().record(stream)
        for count in cycles:
            start = cuda.Event().record(stream)
            idle(np.int64(count), block=(1, 1, 1), grid=(1, 1), stream=stream)
            timers.append((start, cuda.Event().record(stream)))
        last = cuda.Event().record(stream)
        last.synchronize()
        host = 1000 * (time.perf_counter() - began)
        return [end.time_since(start) for start, end in timers], last.time_since(first), host

    cycles = [20_000_000, 60_000_000]
    inner, outer, host = device.call(run, device.build(SOURCE), cycles)
    # In milliseconds. cuEventElapsedTime resolves about 0.5 us, and gives a float32.
    resolution = 0.001 + outer * 2**-23
    for count, elapsed in zip(cycles, inner, strict=True):
        if not elapsed >= count / 5e6:  # No GPU's clock reaches 5 GHz.
            raise Mismatch(f"a kernel of {count:,} cycles was timed at {elapsed} ms")
    if not sum(inner) <= outer + 3 * resolution:
        raise Mismatch(f"timers of {inner} ms lie inside one of {outer} ms")
    if not outer <= 1.1 * host + resolution:  # Linux may slew its clock by a tenth.
        raise Mismatch(f"a timer gave {outer} ms, while {host} ms passed on the host")


@cases(length=[0, 1, 61, 4099, 65537])
def test_copies_at_odd_offsets_move_only_their_bytes(
    device: Device, rng: np.random.Generator, length: int
) -> None:
    def run(native: Any, first: int, second: int, sent: Values) -> Values:
        cuda, received = native.driver, np.zeros_like(sent)
        cuda.memcpy_htod(first + 3, sent)
        cuda.memcpy_dtod(second + 5, first + 1, sent.size)
        cuda.memcpy_dtoh(received, second + 7)
        cuda.memset_d8(first + 9, 0x3C, sent.size // 2)
        return received

    first, second = random_values(rng, np.uint8, 2, length + 16)
    sent = random_values(rng, np.uint8, length)
    buffers = device.array(first), device.array(second)
    received = device.call(run, *buffers, sent)
    first[3:][:length] = sent
    second[5:][:length] = first[1:][:length]
    first[9:][: length // 2] = 0x3C
    assert_close(buffers[0].get(), first, what="copied from the host, and partly set")
    assert_close(buffers[1].get(), second, what="copied on the device")
    assert_close(received, second[7:][:length], what="copied to the host")


@cases(form=["cubin", "ptx"])
def test_a_saved_binary_runs_when_loaded_again(
    device: Device, rng: np.random.Generator, tmp_path: Path, form: str
) -> None:
    def load_and_run(native: Any, path: str, x: int, out: int) -> None:
        module = native.driver.module_from_file(path)
        launch_advance(module.get_function("advance"), x, out, 7, 5)
        native.context.synchronize()

    binary = device.call(lambda _, program: getattr(program.compiled, form), device.build(SOURCE))
    driver, nvrtc = device.facts["cuda"], device.facts["nvrtc"]
    assert isinstance(driver, Version)
    assert isinstance(nvrtc, Version)
    if form == "ptx" and driver < nvrtc:
        pytest.skip(f"the driver reads PTX up to CUDA {driver}, and NVRTC is {nvrtc}")
    path = tmp_path / f"saved.{form}"
    path.write_bytes(binary.encode() if isinstance(binary, str) else binary)
    x = random_values(rng, np.uint32, COUNT)
    out = device.empty(COUNT, x.dtype)
    device.call(load_and_run, str(path), device.array(x), out)
    assert_close(out.get(), advance(x, 7, 5))
