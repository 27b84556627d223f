"""What several commands read from their arguments."""

import os
from argparse import Namespace
from pathlib import Path

from kernelgate.backends import descriptors
from kernelgate.matrix import load_matrix
from kernelgate.run.plan import Matrix


def matrix_from(arguments: Namespace) -> Matrix:
    return load_matrix(
        None if arguments.config is None else Path(arguments.config),
        descriptors(),
        targets=getattr(arguments, "target", ()),
        suites=getattr(arguments, "suite", ()),
        known=getattr(arguments, "known", ()),
        bundled_known=not getattr(arguments, "no_known", False),
        environ=os.environ,
        cwd=Path.cwd(),
    )
