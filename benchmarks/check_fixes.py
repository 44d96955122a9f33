"""Check on real code that `--fix --unsafe-fixes` breaks nothing, with GEN and the default rules.

Each folder is the root of a package tree, and is left as it is: a copy is fixed. Then every file
must still parse, a second run must change nothing, and each module that a fix touched must still
translate. One that failed before too, as for want of a dependency, must have no new error.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from cylint.semantic.includers import Includers
from cylint.syntax.source import cython_suffix

CYTHON_ERROR = re.compile(r"^\S+:\d+:\d+: (.*)", re.MULTILINE)


def lint(folder: Path, *options: str) -> tuple[list[dict[str, Any]], list[str]]:
    """The findings that are left, and the errors."""
    command = [sys.executable, "-m", "cylint", "--no-cache", "-j1", "--output-format=json"]
    command += ["--extend-select=GEN", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return json.loads(done.stdout or "[]"), [] if done.returncode in (0, 1) else [done.stderr]


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if cython_suffix(path)}


def unparsable(findings: list[dict[str, Any]]) -> set[str]:
    return {each["filename"] for each in findings if each["code"].startswith("SYN")}


def modules_of(paths: list[Path]) -> list[Path]:
    includers = Includers()
    modules = {includers.host_of(path).with_suffix(".pyx") for path in paths}
    return sorted(filter(Path.exists, modules))


def translation_errors(root: Path, module: Path, includes: list[str]) -> set[str]:
    """As C++, which takes nearly all C modules too."""
    name = ".".join(module.with_suffix("").parts)
    command = [sys.executable, "-m", "cython", "-3", "--cplus", "--module-name", name]
    with tempfile.TemporaryDirectory() as scratch:
        command += ["-I.", f"-I{module.parent}", *includes, "-o", f"{scratch}/out.cpp", str(module)]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return (set(CYTHON_ERROR.findall(done.stderr)) or {"failed"}) if done.returncode else set()


def check(original: Path, copy: Path, includes: list[str]) -> tuple[Counter[str], list[str]]:
    """The figures and the failures."""
    before = contents(copy)
    found, _ = lint(copy, *includes)
    left, failures = lint(copy, *includes, "--fix", "--unsafe-fixes")
    after = contents(copy)
    lint(copy, *includes, "--fix", "--unsafe-fixes")
    failures += [f"{name} no longer parses" for name in unparsable(left) - unparsable(found)]
    failures += [f"{path} changed again" for path, _ in contents(copy).items() - after.items()]
    changed = [path for path, _ in after.items() - before.items()]
    figures = Counter({"findings": len(found), "left": len(left), "files changed": len(changed)})
    for module in (path.relative_to(copy) for path in modules_of(changed)):
        if not (errors := translation_errors(copy, module, includes)):
            figures["modules translate"] += 1
        elif new := errors - translation_errors(original, module, includes):
            failures.append(f"{module} has a new error: {min(new)}")
        else:
            figures["modules fail as before"] += 1
    return figures, failures


def packaged_copy(folder: Path, copy: Path) -> Path:
    """Writable, with the `__init__.py` files that Cython needs and extracted sources lack."""
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    for directory, _, _ in os.walk(copy):
        os.chmod(directory, 0o700)
        if Path(directory) != copy:
            Path(directory, "__init__.py").touch()
    return copy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("-I", "--include-dir", action="append", default=[], type=os.path.abspath)
    arguments = parser.parse_args()
    includes = [f"-I{folder}" for folder in arguments.include_dir]
    failed = False
    for folder in map(Path.resolve, arguments.folders):
        with tempfile.TemporaryDirectory() as scratch:
            original, copy = (packaged_copy(folder, Path(scratch, side)) for side in ("old", "new"))
            figures, failures = check(original, copy, includes)
        summary = ", ".join(f"{count} {name}" for name, count in figures.items())
        print(f"{folder.name}: {summary}", *failures, sep="\n  FAILED: ", flush=True)
        failed |= bool(failures)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
