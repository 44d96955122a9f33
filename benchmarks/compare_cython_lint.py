"""Compare the GEN rules with cython-lint, finding by finding.

    python benchmarks/compare_cython_lint.py FOLDER [FOLDER ...]

Prints each cython-lint finding that cylint does not report on the same line, then a table by rule.
Whether a finding is true is not decided here: read the ones that are listed.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

# A part of each cython-lint message, and the rule that takes its place.
RULES = {
    "imported but unused": "GEN001",
    "defined but unused": "GEN002",
    "shadows global import": "GEN003",
    "useless import alias": "GEN004",
    "comma after base type": "GEN101",
    "marked inline": "GEN102",
    "dict key": "GEN201",
    "Repeated element in set": "GEN202",
    "tuple as condition": "GEN203",
    "Comparison between constants": "GEN204",
    "f-string without": "GEN205",
    "dangerous default": "GEN206",
    "pointless string": "GEN207",
    "with repeated elements": "GEN208",
    "+ generator": "GEN209",
    "Late binding": "GEN301",
    "Outer for loop variable": "GEN302",
    "Loop control variable": "GEN303",
    "list index lookup": "GEN304",
}
FINDING = re.compile(r"^(.+?):(\d+):\d+: (.*)", re.MULTILINE)


def run(command):
    """Both linters exit with 1 when they have findings."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1) or "Traceback" in result.stderr:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def theirs(folder, saved):
    """cython-lint is slow, so its output can be kept in a folder and read back."""
    kept = saved and saved / f"{folder.name}.txt"
    if kept and kept.exists():
        output = kept.read_text()
    else:
        files = sorted(path for path in folder.rglob("*") if path.suffix in (".pyx", ".pxd"))
        output = run(["cython-lint", "--no-pycodestyle", *files]) if files else ""
        if kept:
            kept.write_text(output)
    for path, row, message in FINDING.findall(output):
        code = next((code for part, code in RULES.items() if part in message), "other")
        yield (Path(path), int(row), code), message


def ours(folder):
    options = ["--no-cache", "--select", "GEN", "--output-format", "json"]
    findings = json.loads(run([sys.executable, "-m", "cylint", *options, folder]))
    return Counter(
        (Path(each["filename"]).resolve(), each["location"]["row"], each["code"])
        for each in findings
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--saved", type=Path, help="a folder that keeps cython-lint's output")
    arguments = parser.parse_args()
    shared, only_theirs, only_ours = Counter(), Counter(), Counter()
    for folder in map(Path.resolve, arguments.folders):
        remaining = ours(folder)
        for place, message in theirs(folder, arguments.saved):
            path, row, code = place
            if remaining[place]:
                remaining[place] -= 1
                shared[code] += 1
            else:
                only_theirs[code] += 1
                print(f"{path.relative_to(folder.parent)}:{row}: {message}")
        only_ours.update(code for _, _, code in remaining.elements())
    columns = (shared, only_theirs, only_ours)
    print(f"\n{'rule':8}{'both':>18}{'only cython-lint':>18}{'only cylint':>18}")
    for code in sorted(shared + only_theirs + only_ours):
        print(f"{code:8}" + "".join(f"{column[code]:18}" for column in columns))
    print(f"{'all':8}" + "".join(f"{column.total():18}" for column in columns))


if __name__ == "__main__":
    main()
