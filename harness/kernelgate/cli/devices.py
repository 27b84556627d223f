"""`kernelgate devices`."""

import json
from argparse import Namespace
from dataclasses import asdict

from kernelgate.cli.common import matrix_from, open_console
from kernelgate.report.devices import print_devices
from kernelgate.results.outcome import ExitCode, target_problems
from kernelgate.run.targets import probe_targets


def main(arguments: Namespace) -> int:
    matrix = matrix_from(arguments)
    targets = probe_targets(matrix.targets)
    if arguments.json:
        print(json.dumps({"targets": list(map(asdict, targets)), "notes": matrix.notes}, indent=2))
    else:
        with open_console() as console:
            print_devices(targets, matrix.notes, console)
    at_fault = arguments.check and any(map(target_problems, targets))
    return ExitCode.ENVIRONMENT if at_fault else ExitCode.GREEN
