import json

import pytest

from kernelgate.config.compile_commands import CompileCommands
from kernelgate.config.model import BuildFlags
from kernelgate.errors import ConfigError


def flags(folder, entries, file="a.cu"):
    path = folder / "compile_commands.json"
    path.write_text(entries if isinstance(entries, str) else json.dumps(entries))
    return CompileCommands(path).flags_of(folder / file)


def entry(command, file="a.cu"):
    return {"directory": ".", "file": file, "command": command}


def test_nvccs_spellings_are_understood(tmp_path):
    (tmp_path / "in.rsp").write_text('-I"with space" -isystem=sys')
    command = (
        "ccache /opt/bin/nvcc --options-file in.rsp -I one,two --include-path=three -DA=1,B -DC"
        r" -UC '-DS=\"x,y\"' -Xcompiler=-fPIC,-DH -std=c++20 -arch=sm_52 -dc -x cu -c a.cu -o a.o"
    ).replace('\\"', '"')
    assert flags(tmp_path, [entry(command)]) == BuildFlags(
        tuple(tmp_path / each for each in ("with space", "one", "two", "three", "sys")),
        (("A", "1"), ("B", "1"), ("S", '"x,y"'), ("H", "1")),
        ("-std=c++20", "-rdc=true"),
    )


def test_another_compilers_commas_are_part_of_the_value(tmp_path):
    listed = {"directory": ".", "file": "a.cu", "arguments": ["clang++", "-D", "PAIR=1,2"]}
    assert flags(tmp_path, [listed]).defines == (("PAIR", "1,2"),)


def test_a_header_gets_the_flags_of_the_nearest_source(tmp_path):
    entries = [entry("nvcc -DFAR"), entry("g++ -DHOST", "b/c.cpp"), entry("nvcc -DNEAR", "b/d.cu")]
    assert flags(tmp_path, entries, "b/e.cuh").defines == (("NEAR", "1"),)
    assert flags(tmp_path, entries, "b/e.cl") == BuildFlags()


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ("[{", "not JSON.*line 1"),
        ({}, "a list of commands"),
        ([{"file": "a.cu"}], "entry 1 'directory'"),
        ([entry("")], "entry 1 has no 'command'"),
        ([entry("nvcc 'a")], "no closing quotation"),
        ([entry("nvcc -optf gone.rsp")], "gone.rsp: No such file"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, entries, cause):
    with pytest.raises(ConfigError, match=cause):
        flags(tmp_path, entries)
