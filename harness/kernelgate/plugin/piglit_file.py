"""A piglit file as pytest sees it: a module with a case for each [test], or one that builds."""

from types import ModuleType

import pytest

from kernelgate.device.api import Device
from kernelgate.piglit.header import read_program_test
from kernelgate.piglit.model import HeaderError, KernelTest
from kernelgate.piglit.run import FileRunner
from kernelgate.pytest_private import Module

_OPENCL_ONLY = pytest.mark.only_on("opencl", reason="piglit's files test an OpenCL driver")


class PiglitFile(Module):
    def funcnamefilter(self, name: str) -> bool:
        return name in ("build", "test")

    def load(self) -> ModuleType:
        try:
            file = read_program_test(self.path)
        except HeaderError as error:
            raise self.CollectError(str(error)) from None
        runner = FileRunner(file)

        @_OPENCL_ONLY
        def build(device: Device) -> None:
            if reason := runner.why_not(device):
                pytest.skip(reason)
            runner.check_build(device)

        @_OPENCL_ONLY
        @pytest.mark.parametrize("section", file.tests, ids=[each.name for each in file.tests])
        def test(device: Device, section: KernelTest) -> None:
            if reason := runner.why_not(device, section):
                pytest.skip(reason)
            runner.check(device, section)

        module = ModuleType(self.path.stem)
        module.__file__ = str(self.path)
        vars(module).update({"test": test} if file.tests else {"build": build})
        return module
