"""What docker/run promises, seen from inside the container."""

import os
from pathlib import Path

import numpy as np

from kernelgate.recording.library import NATIVE

DOCKER_SHARED_MEMORY = 64 * 2**20


def test_has_no_root_rights_on_the_host():
    # A rootless engine's user 0 is the caller: the map's first line is then "0 CALLER 1".
    host_id_of_root = Path("/proc/self/uid_map").read_text().split()[1]
    assert os.getuid() != 0 or host_id_of_root != "0"


def test_source_is_mounted_read_only():
    assert os.statvfs(__file__).f_flag & os.ST_RDONLY


def test_array_larger_than_dockers_shared_memory_survives_a_round_trip(device):
    values = np.arange(DOCKER_SHARED_MEMORY // 4 + 1024, dtype=np.int32)
    assert np.array_equal(device.array(values).get(), values)


def test_the_layer_is_built_already():
    assert list((NATIVE / "built").iterdir())
