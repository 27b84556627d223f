"""Finished cases, written down as they come, so that `--resume` can go on after `kill -9`.

The first line says which run it is. Each further line is one `Message`.
"""

import hashlib
import json
from pathlib import Path

import kernelgate
from kernelgate.errors import ConfigError
from kernelgate.plugin.message import Message
from kernelgate.plugin.plan import Plan
from kernelgate.results.file import from_plain, replace_file, to_json
from kernelgate.results.folder import JOURNAL_FILE
from kernelgate.results.model import Status


class Journal:
    def __init__(self, out: Path, plan: Plan) -> None:
        self._file = out / JOURNAL_FILE
        self._identity = _identity(plan)

    def read(self) -> list[Message]:
        """The cases that an earlier run of the same plan finished."""
        try:
            header, *lines = self._file.read_text(errors="replace").split("\n")
            theirs = dict(json.loads(header))
        except FileNotFoundError:
            return []
        except (ValueError, TypeError):
            raise ConfigError(f"{self._file} is damaged; run without --resume") from None
        for what, ours in self._identity.items():
            if theirs.get(what) != ours:
                raise ConfigError(
                    f"cannot resume: the run in {self._file.parent} had another {what}"
                    f" ({theirs.get(what)}, now {ours}); repeat its command, or drop --resume"
                )
        messages = filter(None, map(_parse, lines))
        return [each for each in messages if each.case.status is not Status.NOT_RUN]

    def begin(self, kept: list[Message]) -> None:
        lines = [json.dumps(self._identity), *map(to_json, kept)]
        replace_file(self._file, "".join(f"{line}\n" for line in lines))

    def add(self, message: Message) -> None:
        with self._file.open("a") as file:
            file.write(f"{to_json(message)}\n")


def _parse(line: str) -> Message | None:
    try:
        return from_plain(Message, json.loads(line))
    except ValueError:  # Cut short by the kill. Its case is run again.
        return None


def _identity(plan: Plan) -> dict[str, str]:
    selection = plan.selection
    return {
        "Kernelgate version": kernelgate.__version__,
        "config": plan.matrix.digest,
        "list of targets": ", ".join(target.name for target in plan.matrix.targets),
        "suite source": plan.suites_hash,
        "-k": repr(selection.keyword),
        "--case": repr(sorted(selection.cases)),
        "level": plan.level,
        "seed": str(plan.seed),
        "shard": str(plan.shard or "none"),
        "--repeat": str(plan.policy.repeat),
        "set of known failures": hashlib.sha256(ascii(plan.matrix.known).encode()).hexdigest()[:16],
    }
