"""Programs outside the context that built them: saved binaries, and a second platform."""

from typing import Any

import numpy as np
import pytest

from kernelgate import Device, assert_close
from kernelgate.testing import UINT, Values, cases, random_values

from .opencl_host import FACTOR, advance, advanced, blames_driver, build_advance, download, upload

pytestmark = [
    pytest.mark.feature("runtime"),
    pytest.mark.only_on("opencl", reason="it makes OpenCL contexts and programs"),
]


def open_queue(device: Any) -> tuple[Any, Any]:
    """A new context and its queue. Keep both: a released context need not be usable."""
    import pyopencl as cl

    properties: Any = [(cl.context_properties.PLATFORM, device.platform)]
    context = cl.Context([device], properties)
    return context, cl.CommandQueue(context)


@blames_driver
def load_and_run(native: Any, binary: bytes, words: Values) -> tuple[Values, bytes]:
    import pyopencl as cl

    context, queue = open_queue(native.device)
    program: Any = cl.Program(context, [native.device], [binary]).build()
    buffer = upload(context, words)
    advance(queue, program, buffer, 7)
    return download(queue, buffer), bytes(program.binaries[0])


def test_saved_binaries_load_in_a_new_context(device: Device, rng: np.random.Generator) -> None:
    """The two differ only in a macro, so a driver that goes by name or source mixes them up."""
    programs = {factor: build_advance(device, factor) for factor in (FACTOR, 5)}
    words = random_values(rng, UINT.dtype, 1009)
    binaries = {
        factor: device.call(lambda _, built: bytes(built.binaries[0]), program)
        for factor, program in programs.items()
    }
    for saved_from in ("source", "a binary"):
        for factor in programs:
            result, binaries[factor] = device.call(load_and_run, binaries[factor], words)
            what = f"FACTOR={factor}, saved from a program made from {saved_from}"
            assert_close(result, advanced(words, 7, factor=factor), what=what)


def device_of_another_platform(native: Any) -> Any:
    import pyopencl as cl

    from kernelgate.testing.opencl import prepare_device

    for platform in cl.get_platforms():
        try:
            devices = [] if platform == native.platform else platform.get_devices()
        except cl.Error:
            continue  # `kernelgate devices` reports it; it is no fault of this target.
        for device in devices:
            if prepare_device(device):
                return device
    return None


@cases(other=("context", "platform"))
def test_two_contexts_take_turns_in_one_process(
    device: Device, rng: np.random.Generator, other: str
) -> None:
    program = build_advance(device)
    words, turns = random_values(rng, UINT.dtype, 1009), range(5)

    @blames_driver
    def on_device(native: Any, program: Any) -> Values | None:
        import pyopencl as cl

        second = native.device if other == "context" else device_of_another_platform(native)
        if second is None:
            return None
        context, queue = open_queue(second)
        rebuilt = cl.Program(context, program.source).build()  # The source holds the macros.
        sides = [(native.queue, program), (queue, rebuilt)]
        buffers = [upload(each.context, np.zeros_like(words)) for each, _ in sides]
        values = words
        for turn in turns:
            (queue, built), buffer = sides[turn % 2], buffers[turn % 2]
            cl.enqueue_copy(queue, buffer, values)
            advance(queue, built, buffer, turn)
            values = download(queue, buffer)
        return values

    result = device.call(on_device, program)
    if result is None:
        pytest.skip("it needs a second OpenCL platform with a compiler, and the loader has none")
    assert_close(result, advanced(words, *turns))
