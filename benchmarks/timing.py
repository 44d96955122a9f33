"""What a command costs: wall time, CPU time, and the peak memory of its largest process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

_MAXRSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} CPU s, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Command:
    """`prepare` runs before each measurement, and is not timed."""

    arguments: Sequence[str | Path]
    folder: Path
    stdin: Path = Path(os.devnull)
    prepare: Callable[[], object] | None = None

    def measure(self) -> Cost:
        if self.prepare:
            self.prepare()
        with self.stdin.open("rb") as stdin, tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                self.arguments, cwd=self.folder, stdin=stdin, stdout=output, stderr=output
            )
            # Its usage takes in the workers that the process has waited for.
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            printed = output.read()
        # A linter exits with 1 for findings, and so does Python for a traceback.
        crashed = "Traceback (most recent call last)" in printed or "SYN00" in printed
        if process.returncode not in (0, 1) or crashed:
            sys.exit(f"{self.arguments[0]} failed in {self.folder}:\n{printed[-2000:]}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_PER_MB)


def medians(commands: Sequence[Command], repeats: int) -> list[Cost]:
    """The commands run in turn, so that a busy spell of the machine slows them all."""
    rounds = [[command.measure() for command in commands] for _ in range(repeats)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
