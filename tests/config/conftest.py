import textwrap

import pytest

from kernelgate.backends import descriptors
from kernelgate.config import bundled
from kernelgate.errors import ConfigError
from kernelgate.matrix import load_matrix


@pytest.fixture
def load(tmp_path):
    """Loads text or bytes as ./kernelgate.yaml. Keywords in capitals are the environment."""

    def load(content=None, *, path=None, targets=(), suites=(), backends=None, **environ):
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        if content is not None:
            (tmp_path / "kernelgate.yaml").write_bytes(content)
        return load_matrix(
            path,
            backends or descriptors(),
            targets=targets,
            suites=suites,
            environ=environ,
            cwd=tmp_path,
        )

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The message with which `load` refuses, less the folder in front of each path."""

    def refusal(*args, **kwargs):
        with pytest.raises(ConfigError) as raised:
            load(*args, **kwargs)
        return str(raised.value).replace(f"{tmp_path}/", "")

    return refusal


@pytest.fixture(autouse=True, scope="module")
def bundled_suites(tmp_path_factory):
    """Two bundled suites, so that these tests do not change when a real one is added."""
    root = tmp_path_factory.mktemp("bundled")
    for name in ("runtime", "vision"):
        (root / name).mkdir()
        (root / name / "test_it.py").touch()
    (root / "notes").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundled, "SUITES", root)
        yield root
