"""How a recording's folder is known. Every worker asks, so this imports nothing slow."""

from pathlib import Path

INDEX = "recording.json"
CONTENTS = "contents"


def is_recording(folder: Path) -> bool:
    return (folder / INDEX).is_file()
