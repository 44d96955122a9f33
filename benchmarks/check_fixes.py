"""Check on real code that `--fix --unsafe-fixes` breaks nothing.

Each folder is copied, and the copy is fixed. Then every file must still parse, a second run must
change nothing, and each module that Cython translated before must still translate.

usage: python benchmarks/check_fixes.py [--select RULES] [-I DIR] FOLDER...
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cylint.engine.dependents import dependents
from cylint.syntax.source import cython_suffix


def lint(folder: Path, *options: str) -> tuple[list[dict], str, float]:
    """The findings that are left, the errors if there were any, and the CPU seconds."""
    command = [sys.executable, "-m", "cylint", "--no-cache", "--output-format=json", *options]
    started = os.times().children_user
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    errors = "" if done.returncode in (0, 1) else done.stderr
    return json.loads(done.stdout or "[]"), errors, os.times().children_user - started


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if cython_suffix(path)}


def unparsable(findings: list[dict]) -> set[str]:
    return {each["filename"] for each in findings if each["code"].startswith("SYN")}


def translation_error(root: Path, module: Path, include_dirs: list[Path]) -> str | None:
    """As C++, which takes nearly all C modules too."""
    name = ".".join(module.with_suffix("").parts)
    command = [
        sys.executable,
        "-m",
        "cython",
        "-3",
        "--cplus",
        "--fast-fail",
        "--module-name",
        name,
    ]
    command += [f"-I{folder}" for folder in (root, root / module.parent, *include_dirs)]
    with tempfile.TemporaryDirectory() as scratch:
        command += ["-o", f"{scratch}/module.cpp", str(module)]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return done.stderr[-1000:] if done.returncode else None


def check(original: Path, copy: Path, arguments: argparse.Namespace) -> list[str]:
    options = [f"--select={arguments.select}", *(f"-I{each}" for each in arguments.include_dir)]
    before = contents(copy)
    found, _, cold = lint(copy, *options)
    left, errors, fixing = lint(copy, *options, "--fix", "--unsafe-fixes")
    after = contents(copy)
    changed = [path for path in after if after[path] != before[path]]
    failures = [errors] if errors else []
    again, _, _ = lint(copy, *options, "--fix", "--unsafe-fixes")
    failures += [f"{name} no longer parses" for name in unparsable(again) - unparsable(found)]
    failures += [
        f"{path} changed again" for path, data in contents(copy).items() if data != after[path]
    ]

    def verdict(module: Path) -> str:
        if not (error := translation_error(copy, module, arguments.include_dir)):
            return "translates"
        if translation_error(original, module, arguments.include_dir):
            return "never did"
        failures.append(f"{module} no longer translates:\n{error}")
        return "broken"

    affected = [] if arguments.no_translate else sorted(dependents(changed, after))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = list(
            pool.map(
                verdict, (path.relative_to(copy) for path in affected if path.suffix == ".pyx")
            )
        )
    translation = (
        f"; of {len(verdicts)} affected modules {verdicts.count('translates')} translate"
        f" and {verdicts.count('never did')} never did"
    )
    print(
        f"{original.name}: {len(found)} findings, {len(left)} left, {len(changed)} files changed; "
        f"{fixing:.1f} CPU s against {cold:.1f} cold{translation if verdicts else ''}",
        flush=True,
    )
    return failures


def packaged_copy(folder: Path, copy: Path) -> Path:
    """Writable, with the `__init__.py` files that Cython needs and extracted sources lack."""
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    for directory, _, _ in os.walk(copy):
        os.chmod(directory, 0o700)
        if Path(directory) != copy:
            Path(directory, "__init__.py").touch()
    return copy


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--select", default="ALL")
    parser.add_argument("-I", "--include-dir", action="append", default=[], type=os.path.abspath)
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--no-translate", action="store_true", help="skip Cython, the slow part")
    arguments = parser.parse_args()
    failed = False
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            original, copy = (
                packaged_copy(folder, Path(scratch, side, folder.resolve().name))
                for side in ("old", "new")
            )
            for failure in check(original, copy, arguments):
                print(f"  FAILED: {failure}", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
