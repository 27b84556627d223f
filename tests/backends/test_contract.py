"""The contract, over each of our backends. Those whose tools CI lacks are optional."""
# ruff: noqa: RUF012

from kernelgate.testing.contract import CompilerContract, DriverContract


class TestLlvm(DriverContract):
    TARGET = {"backend": "llvm"}


class TestOpenclCpu(DriverContract):
    TARGET = {"backend": "opencl-cpu"}


class TestOclgrind(DriverContract):
    TARGET = {"backend": "opencl-cpu", "sanitize": True, "optional": True}


class TestOpenclGpu(DriverContract):
    TARGET = {"backend": "opencl", "optional": True}


class TestCuda(DriverContract):
    TARGET = {"backend": "cuda", "optional": True}


class TestNvrtc(CompilerContract):
    TARGET = {"backend": "cuda", "compile_only": True, "arch": "sm_90"}


class TestHip(CompilerContract):
    TARGET = {"backend": "hip", "optional": True}


class TestSycl(DriverContract):
    TARGET = {"backend": "sycl", "fallback": True, "optional": True}
