"""Targets for these tests, made as a user makes them: from a config file."""

import json
import tempfile
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix

#: The `driver` key that selects each real PoCL.
POCLS = {"pip": "PoCL 3.0", "debian": "PoCL 3.1"}


def targets(backend, environ=None, **keys):
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "kernelgate.yaml")
        config.write_text(json.dumps({"targets": [{"name": backend, **keys}]}))
        return load_matrix(config, descriptors(), environ=environ or {}, cwd=Path(folder)).targets


def target(backend, **keys):
    (only,) = targets(backend, **keys)
    return only
