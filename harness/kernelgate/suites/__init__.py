"""The bundled suites. Each imports as `kernelgate.suites.NAME`, in a checkout as in a wheel."""

from kernelgate.config.bundled import SUITES

__path__ = [str(SUITES)]
