"""Writing a repro folder."""

import ast
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import jinja2
import numpy as np

import kernelgate
from kernelgate.backends import descriptors
from kernelgate.backends.exporting import exporter_of, package_of
from kernelgate.config.model import Target
from kernelgate.device.trace import Build, Trace
from kernelgate.errors import BuildError, ConfigError, SanitizerFinding
from kernelgate.repro.capture import steps_to_replay
from kernelgate.repro.privacy import Privacy
from kernelgate.repro.script import Script
from kernelgate.results.model import Case, Status

SCRIPT = "repro.py"
_PACKAGE = Path(kernelgate.__file__).parent
_IMPORT = re.compile(r"^from kernelgate(?=[. ])", re.MULTILINE)


def _variables(target: Target) -> dict[str, str]:
    """With those by which the backend finds its driver. A sanitizer's are for one process only."""
    prepare = descriptors()[target.backend].prepare
    return dict((prepare(target) if prepare and not target.sanitize else target).env)


def require_empty(out: Path) -> None:
    if os.path.lexists(out) and (not out.is_dir() or any(out.iterdir())):
        raise ConfigError(f"{out} is not an empty folder; nothing was written. Name a new one")


def write_folder(
    out: Path, case: Case, target: Target, trace: Trace, notes: Sequence[str] = ()
) -> list[str]:
    """Write all of it or nothing. Gives the caveats about what the script compares."""
    steps = steps_to_replay(trace, case.message)
    if target.compile_only:
        steps = [step for step in steps if isinstance(step, Build)]
        notes = [*notes, "The target only compiles, so the script needs no device or driver."]
    script = Script(steps, case.status is not Status.PASS)
    if not script.lines:
        raise ConfigError("this case asked nothing of the device, so there is nothing to replay")
    how_to_see = getattr(exporter_of(target.backend), "how_to_see", None)
    if how_to_see and isinstance(steps[-1].error, SanitizerFinding):
        script.cannot_judge(how_to_see(target))
    privacy = Privacy(_variables(target), target.wrapper, os.environ)
    caveats = list(script.caveats)
    if privacy.names:
        caveats.append(
            f"The target also set {', '.join(privacy.names)}. Only the values of drivers' variables"
            " are in this folder, so set those yourself if the fault needs them."
        )
    require_empty(out)
    existed = out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        _fill(out, case, target, trace, script, [*notes, *caveats], privacy)
        for name in ("programs", "data"):
            privacy.refuse_secrets_in(out / name)
    except BaseException:
        for name in ("programs", "data", "support"):
            shutil.rmtree(out / name, ignore_errors=True)
        for name in (SCRIPT, "README.md", "failure.txt"):
            (out / name).unlink(missing_ok=True)
        if not existed:
            with suppress(OSError):
                out.rmdir()
        raise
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
    device, exporter = trace.device, exporter_of(target.backend)
    assert device
    for name, build in script.programs.items():
        folder = out / "programs" / name
        folder.mkdir(parents=True)
        try:
            recipe = exporter.export(build.source, target, device, folder, build.error is None)
        except BuildError as error:
            raise ConfigError(
                f"{build.source.name} was refused while it was translated, so the compiler of"
                f" {target.name} never got it, and there is nothing to replay:\n{error}"
            ) from None
        (folder / "build.json").write_text(json.dumps(recipe, indent=2) + "\n")
    (out / "data").mkdir()
    for name, values in script.arrays.items():
        np.save(out / "data" / name, values)
    runtime = f"{package_of(target.backend).removeprefix('kernelgate.')}.standalone"
    for module in (runtime, "repro.replay"):
        copy_module(module, out / "support")

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["literal"] = ascii
    message = privacy.mask(case.message)
    fields = {
        "script": script,
        "target": target,
        "env": privacy.env,
        "wrapper": privacy.wrapper,
        "runtime": f"support.{runtime}",
        "recorded": {
            "platform": device.platform,
            "name": device.name,
            "version": device.driver_version,
            **({"mode": "compile-only"} if target.compile_only else {}),
            **({"mode": "sanitized"} if target.sanitize else {}),
        },
        "heading": f"{privacy.mask(case.id)}\n{case.status} on {device.name} ({device.driver})",
        "needs": exporter.NEEDS,
        "notes": notes,
        "message": message or "It passed.",
    }
    texts = {n: templates.get_template(f"{n}.j2").render(fields) for n in (SCRIPT, "README.md")}
    for name, text in {**texts, "failure.txt": f"{message}\n"}.items():
        (out / name).write_text(text, encoding="utf-8", errors="backslashreplace")
    (out / SCRIPT).chmod(0o755)


def copy_module(module: str, support: Path) -> None:
    """With all that it imports, so that the folder judges by the same code as a run does."""
    relative = Path(*module.split(".")).with_suffix(".py")
    copy = support / relative
    if copy.exists():
        return
    text = (_PACKAGE / relative).read_text("utf-8")
    copy.parent.mkdir(parents=True, exist_ok=True)
    (support / "__init__.py").touch()  # Or an installed package of that name would win.
    copy.write_text(_IMPORT.sub("from support", text), "utf-8")
    for imported in _imported_modules(text):
        copy_module(imported, support)


def _imported_modules(text: str) -> Iterator[str]:
    """Kernelgate's own, without that name. What comes from a package must be a module."""
    for node in ast.parse(text).body:
        if isinstance(node, ast.ImportFrom):
            root, *path = (node.module or "").split(".")
            if root == "kernelgate" and _PACKAGE.joinpath(*path).is_dir():
                yield from (".".join([*path, each.name]) for each in node.names)
            elif root == "kernelgate":
                yield ".".join(path)
