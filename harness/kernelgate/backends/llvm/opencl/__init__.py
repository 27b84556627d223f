"""OpenCL C on llvm: by clang's own OpenCL mode, or by the translator that other backends use."""

from dataclasses import replace

from kernelgate.backends.common_gates import IMAGE_EXTENSIONS, SUBSET_EXTENSIONS
from kernelgate.backends.llvm.gpu import Gpu
from kernelgate.backends.llvm.opencl import front, translated
from kernelgate.backends.llvm.pipeline import Pipeline
from kernelgate.toolchain.cache import Entry
from kernelgate.toolchain.source import Source

#: The build option that chooses the translator.
TRANSLATE = "--translate"


def build(pipeline: Pipeline, gpu: Gpu | None, source: Source) -> Entry:
    features = gpu.features & SUBSET_EXTENSIONS if gpu else SUBSET_EXTENSIONS
    features |= IMAGE_EXTENSIONS
    if TRANSLATE not in source.options:
        return front.build(pipeline, features, source)
    options = tuple(each for each in source.options if each != TRANSLATE)
    return translated.build(pipeline, features, replace(source, options=options))
