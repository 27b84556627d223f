"""`tox -e report`: merges each usable reports/<target> into reports/all."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tox_stamp import REPORTS, why_unusable

from kernelgate.backends import descriptors
from kernelgate.config.bundled import CONFIGS
from kernelgate.errors import ConfigError
from kernelgate.matrix import load_matrix
from kernelgate.report.files import FORMATS
from kernelgate.results.file import load_results
from kernelgate.results.folder import clear_reports

#: The environments that run a bundled config: its name, and the `--target` that they give.
CONFIGURED = {
    **{name: (name, []) for name in ("intel", "rusticl", "pocl-latest", "variants", "sanitize")},
    "nvrtc": ("compile", ["cuda"]),
    "hip": ("compile", ["hip"]),
}
TARGETS = ("llvm", "opencl-cpu", "opencl", "cuda", "sycl", *CONFIGURED)
OUT = REPORTS / "all"


def main(arguments: list[str]) -> int:
    required = _required()
    # A target that has a folder was attempted, so it must have left results too.
    wanted = [target for target in TARGETS if target in required or (REPORTS / target).exists()]
    if OUT.is_dir():
        clear_reports(OUT, FORMATS)  # An earlier green merge must not outlive a failed one.
    usable = []
    for target in wanted:
        folder = REPORTS / target
        if reason := why_unusable(target):
            other = "" if target in required else ", or delete the folder"
            print(f"{folder}: {reason}. Run `tox -e {target}`{other}.", flush=True)
        else:
            print(
                f"{folder}: started {load_results(folder / 'results.json').run.started}", flush=True
            )
            usable.append(str(folder))
    code = _merge(usable, wanted, arguments) if usable else 0
    return code or (0 if len(usable) == len(wanted) else 3)


def _required() -> list[str]:
    names = os.environ.get("KERNELGATE_REQUIRED", "").replace(",", " ").split()
    if unknown := [name for name in names if name not in TARGETS]:
        raise ConfigError(f"KERNELGATE_REQUIRED has {unknown[0]!r}; use {', '.join(TARGETS)}")
    return names or ["llvm", "opencl-cpu"]


def _targets_of(environment: str) -> list[dict[str, str]]:
    if environment not in CONFIGURED:
        return [{"name": environment}]
    config, selected = CONFIGURED[environment]
    path = CONFIGS / f"{config}.yaml"
    matrix = load_matrix(path, descriptors(), targets=selected, environ={}, cwd=Path.cwd())
    return [{"name": each.name, "backend": each.backend} for each in matrix.targets]


def _merge(folders: list[str], environments: list[str], arguments: list[str]) -> int:
    targets = [target for each in environments for target in _targets_of(each)]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as config:
        json.dump({"targets": targets}, config)
        config.flush()
        kernelgate = Path(sys.executable).with_name("kernelgate")
        options = ["--out", str(OUT), "--config", config.name, *arguments]
        return subprocess.call([kernelgate, "report", *folders, *options])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except ConfigError as error:
        print(f"tox -e report: {error}", file=sys.stderr)
        sys.exit(2)
