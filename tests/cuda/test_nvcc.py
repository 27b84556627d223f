"""Sources that NVRTC refuses, which needs no GPU."""

from pathlib import Path

import pytest

from kernelgate.backends.cuda import libnvrtc, nvcc
from kernelgate.backends.cuda.compile import compile_source
from kernelgate.device.sources import make_source
from kernelgate.errors import BuildError, MissingTool

WHOLE = Path(__file__).with_name("kernels") / "whole.cu"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path / "cache"))
    try:
        nvcc.find(libnvrtc.load().version.major)
    except MissingTool as error:
        pytest.skip(str(error))


def build(source, options=(), folders=()):
    return compile_source(make_source(source, "cuda", {}, options, folders))


def test_a_whole_program_keeps_its_kernels_details():
    compiled = build(WHOLE, ["-lineinfo", "--use_fast_math", "-std=c++17"])
    assert set(compiled.kernels) == {"ramp", "fill<7>"}
    ramp = compiled.kernels["ramp"]
    assert [(each.name, each.type_name) for each in ramp.parameters] == [
        ("y", "float"),
        ("step", "int"),
    ]
    assert (ramp.launch_bounds, ramp.resources.shared_memory) == (64, 256)
    assert f'"{WHOLE}"' in compiled.ptx
    assert compiled.log == ""


def test_an_error_is_the_users_own_without_warnings():
    with pytest.raises(BuildError) as raised:
        build("#include <stdio.h>\nvoid host() { int idle; }\n__global__ void k() { gone(); }")
    assert str(raised.value).startswith('source.cu(3): error: identifier "gone"')
    assert "idle" not in str(raised.value)


def test_the_cache_sees_a_header_that_only_the_compiler_finds(tmp_path, monkeypatch):
    (odd := tmp_path / "a, 'b' $(c)").mkdir()
    (odd / "odd.h").write_text("#include <stdio.h>\n#include <value.h>\n")
    (hidden := tmp_path / "hidden").mkdir()
    (hidden / "value.h").write_text("#define VALUE 1234\n")
    text = '#include "odd.h"\n__global__ void k(int *y) { *y = VALUE; }'
    given = text, [f"-Xcompiler=-idirafter{hidden}"], [odd]
    assert "1234" in build(*given).ptx
    with monkeypatch.context() as patch:
        patch.delattr(nvcc.Nvcc, "compile")
        patch.delattr(libnvrtc.Nvrtc, "compile")
        assert "1234" in build(*given).ptx
    (hidden / "value.h").write_text("#define VALUE 56789\n")
    assert "56789" in build(*given).ptx


def test_without_a_host_compiler_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setenv("NVCC_CCBIN", "absent")
    monkeypatch.setattr(nvcc, "find", nvcc.find.__wrapped__)
    with pytest.raises(BuildError, match=r"apt install g\+\+"):
        build(WHOLE)
