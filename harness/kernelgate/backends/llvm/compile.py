"""From OpenCL C, CUDA or HIP to a shared library, by the front end of each language."""

from kernelgate.backends.llvm.compiled import Compiled
from kernelgate.backends.llvm.discover import Toolchain
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.pipeline import Pipeline
from kernelgate.errors import BuildError
from kernelgate.toolchain.source import Language, Source


class Compiler:
    def __init__(
        self,
        toolchain: Toolchain,
        sanitize: bool,
        checked: bool,
        gpu: Gpu | None,
        coverage: bool = False,
    ) -> None:
        self._gpu = gpu
        self._pipeline = Pipeline(toolchain, sanitize, checked, coverage)

    def compile(self, source: Source) -> Compiled:
        # Each front end is slow to import, and many device processes need only one, or none.
        if source.language is Language.OPENCL:
            from kernelgate.backends.llvm import opencl

            entry = opencl.build(self._pipeline, self._gpu, source)
        elif source.language is Language.CUDA or (self._gpu and self._gpu.is_amd):
            from kernelgate.backends.llvm.cuda.front import CudaFrontEnd

            entry = CudaFrontEnd(self._pipeline, self._gpu).build(source)
        else:
            raise BuildError(
                f"{source.name} is HIP source, which llvm builds only with an AMD architecture: "
                "give the target `arch: gfx90a`, or use a hip target"
            )
        compiled = Compiled.from_entry(entry)
        if self._gpu:
            for name, kernel in compiled.kernels.items():
                self._gpu.check_own_arrays(source.name, name, kernel.local_bytes)
        return compiled
