"""A kernel file as pytest sees it: a module with one case, which builds it."""

from types import ModuleType

import pytest

from kernelgate.backends import descriptors
from kernelgate.config.model import BuildFlags
from kernelgate.device.api import Device
from kernelgate.device.sources import make_source
from kernelgate.errors import ArgumentError, BuildError
from kernelgate.pytest_private import Module
from kernelgate.toolchain.includes import MISSING_INCLUDE
from kernelgate.toolchain.kernel_scan import has_template_kernel, may_have_kernel


class KernelFileModule(Module):
    flags: BuildFlags

    def funcnamefilter(self, name: str) -> bool:
        return name == "build"

    def load(self) -> ModuleType:
        def build(device: Device) -> None:
            if reason := self._build(device):
                pytest.skip(reason)

        module = ModuleType(self.path.stem)
        module.__file__ = str(self.path)
        vars(module)["build"] = build
        return module

    def _build(self, device: Device) -> str:
        """Gives the reason to skip the file, if there is one."""
        folders, defines = self.flags.include_dirs, dict(self.flags.defines)
        options, target = self.flags.options, device._target
        all_options = [*target.build_options, *options]
        try:
            source = make_source(self.path, None, defines, all_options, folders, target.prelude)
        except ArgumentError as error:
            raise BuildError(str(error)) from None
        languages = descriptors()[target.backend].languages
        if languages and source.language not in languages(target):
            return f"{target.name} does not build {source.language.name} source"
        try:
            program = device.build(self.path, defines, options=options, include_dirs=folders)
        except BuildError as error:
            # The file that is missing may hold a kernel.
            if MISSING_INCLUDE.search(str(error)) or may_have_kernel(source):
                raise
            return "it has no kernel, and does not build by itself"
        if program.kernel_names or has_template_kernel(source):
            return ""
        return "it has no kernel" + " with these macros" * may_have_kernel(source)
