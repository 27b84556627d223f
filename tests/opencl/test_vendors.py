"""A bad OCL_ICD_VENDORS is named, and nobody is told to install what is installed."""

import pytest

from kernelgate.device.host import DeviceHost
from opencl.targets import target


@pytest.mark.parametrize(
    ("backend", "value", "fault"),
    [
        ("opencl-cpu", "absent", "it is no folder, nor a driver that loads"),
        ("opencl-cpu", "absent.icd", "absent.icd cannot be read"),
        ("opencl-cpu", "stale/gone.icd", "names 'libgone.so', which does not load"),
        ("opencl", "stale", "names 'libgone.so', which does not load"),
        ("opencl", ".", "that folder has no .icd file"),
    ],
)
def test_the_reason_says_what_is_wrong_with_the_variable(tmp_path, backend, value, fault):
    (tmp_path / "stale").mkdir()
    (tmp_path / "stale/gone.icd").write_text("libgone.so\n")
    host = DeviceHost(target(backend, env={"OCL_ICD_VENDORS": str(tmp_path / value)}))
    try:
        found = host.discovery
    finally:
        host.stop()
    assert fault in found.reason
    assert found.remedy == "correct or unset OCL_ICD_VENDORS"
