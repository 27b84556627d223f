from kernelgate.backends.opencl.compile import prepare
from kernelgate.toolchain.source import Source


def test_a_cache_that_keys_on_the_text_alone_sees_a_changed_header(tmp_path):
    def text_with(header):
        (tmp_path / "a.h").write_text(header)
        return prepare(Source('#include "a.h"', options=(f"-I{tmp_path}",))).text

    assert text_with("#define A 1") == text_with("#define A 1") != text_with("#define A 2")


def test_the_driver_gets_the_bytes_of_a_file_that_is_not_utf_8():
    data = b'// caf\xe9\nconstant char word[] = "\xc3\xa9";'
    assert data in prepare(Source(data.decode(errors="surrogateescape"))).text
