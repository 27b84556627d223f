"""Carrying out a plan through a Device, so that guards, poison and sanitizers apply."""

import numpy as np
import numpy.typing as npt

from kernelgate.device.api import Device
from kernelgate.device.array import contiguous
from kernelgate.tvm.plan import Buffer, HostCode, Plan, Values, check_inputs


def replay(device: Device, plan: Plan, *inputs: npt.ArrayLike) -> tuple[Values, ...]:
    """Build the plan's source, make its launches, and return the outputs."""
    arrays = [contiguous(each) for each in inputs]
    check_inputs(plan.inputs, [Buffer.like(each) for each in arrays])
    if not any(all(launch.groups) for launch in plan.launches):
        raise HostCode(f"the {plan.language} module launches no kernel")
    program = device.build(plan.source, language=plan.language)
    outputs = [device.empty(each.shape, each.dtype) for each in plan.outputs]
    temporaries = [device.empty(each.shape, each.dtype) for each in plan.temporaries]
    buffers = [*map(device.array, arrays), *outputs, *temporaries]
    for launch in plan.launches:
        arguments = [
            buffers[each] if isinstance(each, int) else np.dtype(each.dtype).type(each.value)
            for each in launch.arguments
        ]
        program[launch.kernel](
            *arguments,
            global_size=[
                n * size for n, size in zip(launch.groups, launch.group_size, strict=True)
            ],
            local_size=launch.group_size,
            shared_bytes=launch.shared_bytes,
        )
    return tuple(each.get() for each in outputs)
