"""`python -m ...trial PLATFORM DEVICE` exits 0 if that device can launch a kernel."""

import sys

import pyopencl as cl

from kernelgate.backends.opencl.pocl_cpu import ensure_known
from kernelgate.backends.opencl.runtime import OpenCLDriver
from kernelgate.backends.protocol import Geometry
from kernelgate.config.facts import Facts
from kernelgate.toolchain.source import Source

if __name__ == "__main__":
    platform = cl.get_platforms()[int(sys.argv[1])]
    device = platform.get_devices()[int(sys.argv[2])]
    ensure_known(device)
    driver = OpenCLDriver(platform, device, Facts())
    driver.launch(driver.build(Source("kernel void trial() {}")), "trial", [], Geometry((1,)))
