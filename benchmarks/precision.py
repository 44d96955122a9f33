"""Match the present findings on the pinned wheels with their verdicts, and print the precision.

usage: python benchmarks/precision.py

Findings that have no verdict, and verdicts that have no finding, are listed first and make the
exit status 1. A row of benchmarks/verdicts/*.tsv is one distinct finding: `repeats` lists the other
places with the same shape, as `path:line,line path:line`.
"""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from linting import BUG_FAMILIES, lint
from wheels import CORPUS, HELD_OUT, PINNED, folder_of

VERDICTS = Path(__file__).with_name("verdicts")
# A rule with fewer distinct findings gets no row of its own.
LEAST_FOR_A_RULE = 10


@dataclass(frozen=True)
class Verdict:
    package: str
    code: str
    places: tuple[str, ...]
    is_true: bool


def read(name: str) -> Iterator[Verdict]:
    with (VERDICTS / f"{name}.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            places = [f"{row['path']}:{row['line']}"]
            for path, lines in (each.split(":") for each in (row["repeats"] or "").split()):
                places += (f"{path}:{line}" for line in lines.split(","))
            yield Verdict(row["package"], row["code"], tuple(places), row["verdict"] == "true")


def mismatches(verdicts: list[Verdict], jobs: int) -> Iterator[str]:
    for package in PINNED:
        options = [f"--select={','.join(BUG_FAMILIES)}", f"--jobs={jobs}"]
        findings = lint(folder_of(package), options)
        found = Counter(f"{each.path}:{each.line}: {each.code}" for each in findings)
        own = (each for each in verdicts if each.package == package)
        judged = Counter(f"{place}: {each.code}" for each in own for place in each.places)
        yield from (f"no verdict: {package}/{each}" for each in found - judged)
        yield from (f"no finding: {package}/{each}" for each in judged - found)


def share(verdicts: list[Verdict]) -> str:
    if not verdicts:
        return "none"
    true, sites = sum(each.is_true for each in verdicts), sum(len(each.places) for each in verdicts)
    return f"{true} of {len(verdicts)} ({true / len(verdicts):.0%}); {sites}"


def print_table(present: list[Verdict]) -> None:
    columns = {
        "corpus": [each for each in present if each.package in CORPUS],
        "held-out, first run": list(read("first-run")),
        "held-out, now": [each for each in present if each.package in HELD_OUT],
    }
    counts = Counter(each.code for each in present)
    rules = sorted(code for code, count in counts.items() if count >= LEAST_FOR_A_RULE)
    print(f"| rules | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for prefix in (*BUG_FAMILIES, *rules, ""):
        cells = ([v for v in each if v.code.startswith(prefix)] for each in columns.values())
        print(f"| {prefix or 'all four'} | {' | '.join(map(share, cells))} |")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("-j", "--jobs", type=int, default=0)
    verdicts = [each for family in BUG_FAMILIES for each in read(family.lower())]
    problems = list(mismatches(verdicts, parser.parse_args().jobs))
    print(*problems, sep="\n")
    print_table(verdicts)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
