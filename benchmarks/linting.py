"""Run cylint in a process of its own, and read its findings."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parent.parent
BUG_FAMILIES = ("AGG", "ATT", "OWN", "EXC")


class Finding(NamedTuple):
    """`path` is relative to the linted folder."""

    path: str
    line: int
    code: str
    message: str
    related_lines: tuple[int, ...]


def lint(folder: Path, arguments: Iterable[str], checkout: Path = REPOSITORY) -> list[Finding]:
    """Uses the cylint of `checkout`, with no cache, and no CUDA headers but the folder's own."""
    command = [sys.executable, "-P", "-m", "cylint", "--no-cache", "--output-format=json"]
    environment = os.environ | {"PYTHONPATH": str(checkout), "CUDA_HOME": "", "CUDA_PATH": ""}
    done = subprocess.run(
        [*command, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"cylint failed in {folder}:\n{done.stderr}")
    return [
        Finding(
            os.path.relpath(folder / each["filename"], folder),
            each["location"]["row"],
            each["code"],
            each["message"],
            tuple(
                step["location"]["row"]
                for step in each["related"]
                if step["filename"] == each["filename"]
            ),
        )
        for each in json.loads(done.stdout)
    ]
