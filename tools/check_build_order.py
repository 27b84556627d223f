"""Fails if a case of the run in DIR built a program that a compile-only target would miss."""

import sys
from pathlib import Path

from kernelgate.results.file import load_results


def main(run: Path) -> int:
    late = [case for case in load_results(run).cases if case.built_late]
    for case in late:
        print(f"{case.id} on {case.target} built {', '.join(case.built_late)} after a launch")
    return 1 if late else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
