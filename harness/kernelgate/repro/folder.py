"""Writing a repro folder."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

import jinja2
import numpy as np

from kernelgate.backends import descriptors
from kernelgate.config.model import Target
from kernelgate.config.privacy import Privacy, is_drivers, is_secret
from kernelgate.device.trace import Build, Instantiate, Trace
from kernelgate.errors import ConfigError, LaunchError
from kernelgate.repro.capture import steps_to_replay
from kernelgate.repro.programs import write_program
from kernelgate.repro.replay import summary_of
from kernelgate.repro.script import Script, expression
from kernelgate.repro.support import LIBRARIES, copy_harness, copy_plugin
from kernelgate.results.model import Case, Status

SCRIPT = "repro.py"


def _variables(target: Target) -> dict[str, str]:
    """The target's `env`, and the variables by which its backend finds a driver or compiler."""
    prepare = descriptors()[target.backend].prepare
    ours = {k: v for k, v in os.environ.items() if k.startswith("KERNELGATE_") and is_drivers(k)}
    # What a sanitizer sets is for one process only.
    return {**ours, **(prepare(target) if prepare and not target.sanitize else target).env}


def _secret_options(target: Target) -> list[str]:
    options = fields(target.options) if target.options else ()
    return [each.name for each in options if is_secret(each.name)]


def _target_to_send(target: Target, privacy: Privacy) -> Target:
    """The target without secrets, and without what only a run needs or each program holds."""
    default = descriptors()[target.backend].options()
    blanks = {name: getattr(default, name) for name in _secret_options(target)}
    return replace(
        target,
        options=target.options and replace(target.options, **blanks),
        env=privacy.env,
        wrapper=privacy.wrapper,
        requires=(),
        expects=(),
        gates={},
        build_options=(),
        prelude=None,
    )


def require_empty(out: Path) -> None:
    if os.path.lexists(out) and (not out.is_dir() or any(out.iterdir())):
        raise ConfigError(f"{out} is not an empty folder; nothing was written. Name a new one")


def write_folder(
    out: Path, case: Case, target: Target, trace: Trace, notes: Sequence[str] = ()
) -> list[str]:
    """Write the folder, or nothing if the case is refused. Return the caveats for its reader."""
    steps = steps_to_replay(trace, case.message)
    if target.compile_only:
        if not (steps and isinstance(steps[-1].error, LaunchError)):
            steps = [step for step in steps if isinstance(step, Build | Instantiate)]
        notes = [*notes, "The target only compiles, so the script needs no device or driver."]
    script = Script(steps, case.status is not Status.PASS)
    if not script.lines:
        raise ConfigError("this case asked nothing of the device, so there is nothing to replay")
    privacy = Privacy(_variables(target), target.wrapper, os.environ)
    caveats = list(script.caveats)
    if withheld := [*privacy.names, *_secret_options(target)]:
        caveats.append(
            f"The target also set {', '.join(withheld)}. Only the values of drivers' variables"
            " are in this folder, so set those yourself if the fault needs them."
        )
    require_empty(out)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft")
        _fill(draft, case, target, trace, script, [*notes, *caveats], privacy)
        shutil.copytree(draft, out, dirs_exist_ok=True)
    return caveats


def _fill(
    out: Path,
    case: Case,
    target: Target,
    trace: Trace,
    script: Script,
    notes: Sequence[str],
    privacy: Privacy,
) -> None:
    device, target = trace.device, _target_to_send(target, privacy)
    assert device
    descriptor = descriptors()[target.backend]
    for name, build in script.programs.items():
        write_program(build.source, out / "programs" / name)
    (out / "data").mkdir(parents=True)
    for name, array in script.arrays.items():
        np.save(out / "data" / name, array, allow_pickle=False)
    plugin = copy_plugin(descriptor, out / "support")
    for file in filter(Path.is_file, out.rglob("*")):
        privacy.refuse_secrets_in(file.name, file.read_bytes())
    privacy.refuse_secrets_in("the target's options", os.fsencode(repr(target.options)))
    copy_harness(out / "support")

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    message = privacy.mask(case.message)
    imports: set[str] = set()
    values = {
        "script": script,
        "target": expression(target, imports),
        "recorded": expression(summary_of(device), imports),
        "imports": sorted(imports),
        "libraries": [*LIBRARIES, *script.libraries],
        "plugin": plugin,
        "heading": f"{privacy.mask(case.id)}\n{case.status} on {device.name} ({device.driver})",
        "needs": descriptor.needs,
        "notes": notes,
        "message": message or "It passed.",
    }
    texts = {n: templates.get_template(f"{n}.j2").render(values) for n in (SCRIPT, "README.md")}
    for name, text in {**texts, "failure.txt": f"{message}\n"}.items():
        (out / name).write_text(text, encoding="utf-8", errors="backslashreplace")
    (out / SCRIPT).chmod(0o755)
