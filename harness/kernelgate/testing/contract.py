"""What every backend must do. To test one, subclass the contract that fits it:

    class TestMine(DriverContract):
        TARGET = {"backend": "mine"}

`TARGET` is an item of a config's `targets`. If it is unavailable the tests fail, or with
`"optional": True` they skip.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pytest
import yaml

from kernelgate.backends import descriptors
from kernelgate.backends.common_gates import BUNDLED_GATES
from kernelgate.backends.protocol import LocalMemory
from kernelgate.config.facts import COMMON_FACTS, FactKind, Version
from kernelgate.config.loader import load_config
from kernelgate.config.model import Target
from kernelgate.device.api import Device, Program
from kernelgate.device.host import DeviceHost
from kernelgate.device.process import WINDOW_BYTES
from kernelgate.errors import ArgumentError, BuildError, DeviceLost, KernelgateError, LaunchError
from kernelgate.numerics.compare import assert_close
from kernelgate.testing.shapes import group_size

KERNELS = Path(__file__).with_name("contract.cl")
_TYPES = {FactKind.VERSION: Version, FactKind.NUMBER: int, FactKind.TEXT: str, FactKind.FLAG: bool}


class CompilerContract:
    """For any backend, a compile-only one too."""

    TARGET: ClassVar[Mapping[str, Any]]

    @pytest.fixture(scope="class")
    @classmethod
    def host(cls, tmp_path_factory: pytest.TempPathFactory) -> Iterator[DeviceHost]:
        host = DeviceHost(_load(cls.TARGET, tmp_path_factory.mktemp("contract")))
        try:
            if not host.discovery.device:
                give_up = pytest.skip if host.target.optional else pytest.fail
                give_up(f"{host.target.name} is unavailable: {host.discovery.reason}")
            yield host
        finally:
            host.stop()

    @pytest.fixture
    def subject(self, host: DeviceHost) -> Iterator[Device]:
        device = Device(host)
        yield device
        device.close()

    @pytest.fixture
    def program(self, subject: Device) -> Program:
        return subject.build(KERNELS, {"OFFSET": "(1 + 2)"})

    def test_the_common_facts_are_there_and_each_has_its_declared_kind(
        self, subject: Device
    ) -> None:
        declared = {**COMMON_FACTS, **descriptors()[subject.backend].facts}
        assert not (absent := COMMON_FACTS.keys() - subject.facts.keys()), f"it lacks {absent}"
        for name, value in subject.facts.items():
            assert name in declared, f"the descriptor does not declare the fact {name}"
            assert type(value) is _TYPES[declared[name]], f"{name} is no {declared[name]}"

    def test_every_gate_of_the_bundled_suites_can_be_judged(self, subject: Device) -> None:
        unjudged = {gate for gate in BUNDLED_GATES if not _judged(subject, gate)}
        assert not unjudged, f"no entry, or no fact, for the gates {unjudged}"

    def test_a_program_lists_its_kernels(self, program: Program) -> None:
        assert sorted(program.kernel_names) == ["affine", "locate", "reverse", "store", "widen"]

    def test_a_kernel_knows_how_many_arguments_it_takes(self, program: Program) -> None:
        with pytest.raises(ArgumentError, match="takes 4 arguments"):
            program.affine(global_size=1)

    def test_a_wrong_program_is_refused_with_its_line(self, subject: Device) -> None:
        with pytest.raises(BuildError, match="undeclared_name") as refusal:
            subject.build("kernel void k(global int *a) {\n\n    *a = undeclared_name;\n}")
        refusal.match(r"[:(]3[:)]")

    def test_an_edited_include_is_read_again(self, subject: Device, tmp_path: Path) -> None:
        source = tmp_path / "a folder" / "main.cl"
        source.parent.mkdir()
        source.write_text('#include "name.h"\nkernel void NAME(global int *a) { *a = 1; }\n')
        for name in ("first", "second"):
            source.with_name("name.h").write_text(f"#define NAME {name}\n")
            assert subject.build(source).kernel_names == (name,)


class DriverContract(CompilerContract):
    """For a backend that runs kernels."""

    @pytest.mark.parametrize("nbytes", [0, 1, 4097, WINDOW_BYTES + 3])
    def test_bytes_come_back_as_they_went(self, subject: Device, nbytes: int) -> None:
        first, second = np.random.default_rng(0).integers(256, size=(2, nbytes), dtype=np.uint8)
        array = subject.array(first)
        assert np.array_equal(array.get(), first)
        array.set(second)
        assert np.array_equal(array.get(), second)

    def test_a_kernel_sees_its_buffers_values_and_macros(
        self, subject: Device, program: Program
    ) -> None:
        x = np.arange(100, dtype=np.float32)
        y = subject.empty(x.shape, x.dtype)
        program.affine(subject.array(x), y, np.float32(2), np.int32(x.size), global_size=128)
        assert_close(y.get(), 2 * x + 3, ulp=0)

    def test_values_of_each_size_arrive(self, subject: Device, program: Program) -> None:
        values = np.int8(-2), np.uint16(65_535), np.int32(-(2**31)), np.int64(2**62 + 1)
        out = subject.empty(4, np.int64)
        program.widen(out, *values, global_size=1)
        assert_close(out.get(), np.array(values, np.int64), ulp=0)

    def test_the_first_dimension_is_x(self, subject: Device, program: Program) -> None:
        sizes, group = (8, 6, 2), (4, 2, 1)
        out = subject.empty((*reversed(sizes), 3, 3), np.int32)
        program.locate(out, global_size=sizes, local_size=group)
        ids = np.moveaxis(np.indices(sizes[::-1])[::-1], 0, -1)
        expected = np.stack([ids, ids // group, ids % group], axis=-1)
        assert_close(out.get(), expected.astype(np.int32), ulp=0)

    def test_a_group_shares_local_memory_across_a_barrier(
        self, subject: Device, program: Program
    ) -> None:
        x = np.arange(24, dtype=np.int32).reshape(3, 8)
        values = subject.array(x)
        program.reverse(values, LocalMemory(32), global_size=24, local_size=8)
        assert_close(values.get(), 101 * x[:, ::-1], ulp=0)

    def test_a_refused_launch_is_an_error_and_the_next_one_works(
        self, subject: Device, program: Program
    ) -> None:
        too_many = 4 * group_size(subject, 2**30)
        with pytest.raises(LaunchError):
            program.store(subject.zeros(1, np.int32), 0, global_size=too_many, local_size=too_many)
        _check_a_store(subject, program)

    @pytest.mark.parametrize("index", [-1, 4])
    def test_a_stray_write_is_seen_and_the_next_launch_works(
        self, subject: Device, program: Program, index: int
    ) -> None:
        with pytest.raises(DeviceLost, match="store"):
            program.store(subject.zeros(4, np.int32), np.int32(index), global_size=1)
        _check_a_store(subject, program)


def _load(item: Mapping[str, Any], folder: Path) -> Target:
    config = folder / "kernelgate.yaml"
    config.write_text(yaml.safe_dump({"targets": [dict(item)]}))
    # Only the item chooses the target.
    environ = {name: text for name, text in os.environ.items() if not name.endswith("_TARGETS")}
    return load_config(config, descriptors(), environ=environ, cwd=folder).targets[0]


def _judged(device: Device, gate: str) -> bool:
    try:
        device.is_open(gate)
    except KernelgateError:
        return False
    return True


def _check_a_store(device: Device, program: Program) -> None:
    out = device.zeros(2, np.int32)
    program.store(out, np.int32(1), global_size=1)
    assert_close(out.get(), np.array([0, 1], np.int32), ulp=0)
