"""Builds a module, runs its run.py, and says in one line what happened."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
from concurrent.futures import Executor
from dataclasses import dataclass, field

from proofs.translation import translate

FLAGS = [
    *("-O0", "-w", "-pipe", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"),
    # Every byte of a local that nothing wrote is 0xfe, so garbage is the same in every run.
    "-ftrivial-auto-var-init=pattern",
    # Plain calls to CPython in place of Cython's inlined copies, which take long to compile.
    *("-DCYTHON_USE_PYLONG_INTERNALS=0", "-DCYTHON_USE_UNICODE_INTERNALS=0"),
]


class CompileError(Exception):
    pass


@dataclass(frozen=True)
class Toolchain:
    translator: Executor
    include_dirs: list = field(default_factory=list)
    flags: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)

    def build(self, source):
        is_cpp = "# distutils: language = c++" in source.read_text()
        generated = source.with_suffix(".cpp" if is_cpp else ".c")
        errors = self.translator.submit(translate, source, generated, self.include_dirs).result()
        assert errors is None, errors
        command = ["g++" if is_cpp else "gcc", generated, "-o", source.with_suffix(".so")]
        command += [*FLAGS, *(f"-I{folder}" for folder in self.include_dirs), *self.flags]
        done = execute(command, source.parent, {})
        if done.returncode:
            raise CompileError(done.stderr)

    def outcome(self, source, allocator=None):
        try:
            self.build(source)
        except CompileError as error:
            return "compile error: " + re.search(r"error: (.*)", str(error))[1]
        environment = self.environment | ({"PYTHONMALLOC": allocator} if allocator else {})
        return describe(execute([sys.executable, "-S", "-u", "run.py"], source.parent, environment))


def execute(command, folder, environment):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONDONTWRITEBYTECODE": "1", **environment}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


def describe(process):
    """What the process printed, then how it failed. A clean run gives only the first."""
    events = process.stdout.splitlines()
    last_error = process.stderr.strip().rpartition("\n")[2]
    if report := re.search(r"SUMMARY: (AddressSanitizer: [\w-]+)", process.stderr):
        events.append(report[1])
    elif process.returncode < 0:
        events.append(f"killed by {signal.Signals(-process.returncode).name}")
    elif process.returncode:
        events.append(last_error or f"exit status {process.returncode}")
    elif last_error:
        events.append(f"printed and ignored: {last_error}")
    return "; ".join(events)
