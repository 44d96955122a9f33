"""Check that the GEN fixes break no module that Cython could translate.

    python benchmarks/translate_after_fixes.py [--unsafe-fixes] FOLDER [FOLDER ...]

Each folder is the root of a package tree, and is left as it is: a copy is fixed. Only the modules
that the fixes change are translated. One that fails is also translated as it was. If it failed
before too, as for want of a dependency, it must at least have no new error message.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cylint.semantic.includers import Includers
from cylint.syntax.source import CYTHON_SUFFIXES

ERROR = re.compile(r"^\S+:\d+:\d+: (.*)", re.MULTILINE)


def changed_modules(original, fixed):
    includers, modules = Includers(), set()
    for path in fixed.rglob("*"):
        name = path.relative_to(fixed)
        if path.suffix in CYTHON_SUFFIXES and path.read_bytes() != (original / name).read_bytes():
            modules.add(includers.host_of(path).with_suffix(".pyx"))
    return sorted(path.relative_to(fixed) for path in modules if path.exists())


def errors(root, module, options):
    """Cython's error messages. Empty if the module translates."""
    name = ".".join(module.with_suffix("").parts)
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "cython", "-3", "--cplus", "-I", ".", *options]
        command += ["--module-name", name, "-o", f"{scratch}/out.cpp", module]
        result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    return set(ERROR.findall(result.stderr)) or {"failed"} if result.returncode else set()


def verdict(original, fixed, module, options):
    after = errors(fixed, module, options)
    if not after:
        return "translates"
    new = after - errors(original, module, options)
    return f"BROKEN: {min(new)}" if new else "failed before, no new error"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--unsafe-fixes", action="store_true")
    parser.add_argument("--cython", action="append", default=[], help="an argument for Cython")
    arguments = parser.parse_args()
    totals = Counter()
    for original in map(Path.resolve, arguments.folders):
        with tempfile.TemporaryDirectory() as scratch:
            fixed = Path(scratch, original.name)
            shutil.copytree(original, fixed, copy_function=shutil.copyfile)
            for folder in (fixed, *fixed.rglob("*/")):
                folder.chmod(0o755)
            command = [sys.executable, "-m", "cylint", "--no-cache", "--select", "GEN", "--fix"]
            command += [fixed, *["--unsafe-fixes"] * arguments.unsafe_fixes]
            if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode > 1:
                sys.exit(f"cylint failed on {original}")
            for module in changed_modules(original, fixed):
                result = verdict(original, fixed, module, arguments.cython)
                totals[result.partition(":")[0]] += 1
                print(f"{original.name}/{module}: {result}", flush=True)
    print(dict(totals))
    sys.exit(totals["BROKEN"] > 0)


if __name__ == "__main__":
    main()
