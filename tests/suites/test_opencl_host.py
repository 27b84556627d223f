"""The helpers of the OpenCL-only tests."""

import pytest

from kernelgate import LaunchError
from kernelgate.suites.runtime.opencl_host import blames_driver, build_advance, enqueue


def test_a_refused_launch_is_a_launch_error(device_on):
    device = device_on("opencl-cpu")

    def launch_without_arguments(native, program):
        enqueue(native.queue, program, "advance", 1)

    with pytest.raises(LaunchError, match="INVALID_"):
        device.call(launch_without_arguments, build_advance(device))


def test_a_failed_wait_is_a_launch_error(device_on):
    @blames_driver
    def wait_for_a_failed_event(native):
        import pyopencl as cl

        event = cl.UserEvent(native.context)
        event.set_status(-1)
        event.wait()

    with pytest.raises(LaunchError, match="clWaitForEvents"):
        device_on("opencl-cpu").call(wait_for_a_failed_event)
