"""Plant bugs in the pinned wheels, and report the share of each kind that cylint finds.

usage: python benchmarks/planted_bugs.py [--seed N] [--per-kind N] [--misses] [--packages ...]

Only functions with no finding are changed, and each top-level class or function gets one bug at
most. A bug is found if a rule of its family has a new finding in that class or function, or on a
line of unchanged code that names it.
"""

import argparse
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from linting import BUG_FAMILIES, Finding, lint
from planting import KINDS, Function, Kind, Site
from wheels import HELD_OUT, add_package_option, cython_files, folder_of, writable_copy

from cylint.syntax import nodes
from cylint.syntax.parser import parse
from cylint.syntax.ranges import span_of
from cylint.syntax.source import SourceError, SourceFile
from cylint.syntax.walk import DEFINITIONS, statements, walk

Trees = dict[SourceFile, nodes.Module]


@dataclass(frozen=True)
class Lines:
    path: str
    rows: range

    @classmethod
    def of(cls, source: SourceFile, node: nodes.Node) -> "Lines":
        span = span_of(source, node)
        first, last = (source.position(each)[0] for each in (span.start, span.end))
        return cls(str(source.path), range(first, last + 1))

    def hold(self, finding: Finding) -> bool:
        rows = (finding.line, *finding.related_lines)
        return finding.path == self.path and any(row in self.rows for row in rows)


@dataclass(frozen=True)
class Bug:
    kind: Kind
    source: SourceFile
    site: Site
    definition: Lines
    name: str

    def __str__(self) -> str:
        start = self.site[0].start
        line = self.source.text[self.source.line_start(start) : self.source.line_end(start)]
        return f"{self.source.path}:{self.source.position(start)[0]}: {line.strip()}"


def parse_all(folder: Path) -> Trees:
    trees = {}
    for path in cython_files(folder):
        with suppress(SourceError):
            source = SourceFile.decode(path.relative_to(folder), path.read_bytes())
            trees[source] = parse(source)
    return trees


def struct_names(trees: Trees) -> frozenset[str]:
    parts = [each for tree in trees.values() for each in walk(tree, skip=DEFINITIONS)]
    structs = {each.name for each in parts if isinstance(each, nodes.StructDef)}
    return frozenset(structs - {each.name for each in parts if isinstance(each, nodes.ClassDef)})


def possible_bugs(trees: Trees, known: list[Finding]) -> Iterator[Bug]:
    structs = struct_names(trees)
    for source, tree in trees.items():
        for definition in statements(tree.body):
            for node in walk(definition, skip=[nodes.FunctionDef]):
                if not isinstance(definition, DEFINITIONS) or type(node) is not nodes.FunctionDef:
                    continue
                function = Function(node, source, structs)
                sites = [(kind, site) for kind in KINDS for site in kind.sites(function)]
                if sites and not any(map(Lines.of(source, node).hold, known)):
                    lines = Lines.of(source, definition)
                    yield from (
                        Bug(kind, source, site, lines, definition.name) for kind, site in sites
                    )


def sample(bugs: list[Bug], per_kind: int, seed: int) -> list[Bug]:
    random.Random(seed).shuffle(bugs)
    chosen: dict[Lines, Bug] = {}
    counts = Counter[Kind]()
    for bug in sorted(bugs, key=lambda each: KINDS.index(each.kind)):
        if counts[bug.kind] < per_kind and chosen.setdefault(bug.definition, bug) is bug:
            counts[bug.kind] += 1
    return list(chosen.values())


def plant(bugs: list[Bug], folder: Path) -> None:
    edits: dict[SourceFile, Site] = defaultdict(list)
    for bug in bugs:
        edits[bug.source] += bug.site
    for source, found in edits.items():
        text = source.text
        for edit in sorted(found, key=lambda each: -each.start):
            text = text[: edit.start] + edit.text + text[edit.end :]
        (folder / source.path).write_text(text, source.encoding)


def names_on_line(folder: Path, finding: Finding) -> list[str]:
    line = (folder / finding.path).read_bytes().splitlines()[finding.line - 1]
    return re.findall(r"\w+", line.decode(errors="replace"))


def outcomes(package: str, arguments: argparse.Namespace) -> Iterator[tuple[Bug, bool]]:
    """Each planted bug, and whether it was found."""
    options = [f"--select={','.join(BUG_FAMILIES)}", f"--jobs={arguments.jobs}"]
    known = lint(folder_of(package), options)
    possible = list(possible_bugs(parse_all(folder_of(package)), known))
    if not (bugs := sample(possible, arguments.per_kind, arguments.seed)):
        return
    with tempfile.TemporaryDirectory() as scratch:
        copy = writable_copy(package, Path(scratch, package))
        plant(bugs, copy)
        new = set(lint(copy, options)) - set(known)
    if broken := [each for each in new if each.code.startswith("SYN")]:
        raise SystemExit(f"an edit broke the syntax in {package}: {broken}")
    elsewhere = {
        each: names_on_line(folder_of(package), each)
        for each in new
        if not any(bug.definition.hold(each) for bug in bugs)
    }
    for bug in bugs:
        near = (
            each for each in new if bug.definition.hold(each) or bug.name in elsewhere.get(each, ())
        )
        yield bug, any(each.code.startswith(bug.kind.family) for each in near)


def share(results: list[bool]) -> str:
    return (
        f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})" if results else ""
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--per-kind", type=int, default=15, help="the most in one package")
    parser.add_argument("--misses", action="store_true", help="list the bugs that are not found")
    parser.add_argument("-j", "--jobs", type=int, default=0)
    add_package_option(parser)
    arguments = parser.parse_args()
    results: dict[tuple[Kind, bool], list[bool]] = defaultdict(list)
    for package in arguments.packages:
        for bug, is_found in outcomes(package, arguments):
            results[bug.kind, package in HELD_OUT].append(is_found)
            if arguments.misses and not is_found:
                print(f"{bug.kind.name}: {package}/{bug}", flush=True)
    print("| dropped | corpus | held-out | both |\n|---|---|---|---|")
    for kind in KINDS:
        corpus, held_out = results[kind, False], results[kind, True]
        print(f"| {kind.name} | {share(corpus)} | {share(held_out)} | {share(corpus + held_out)} |")


if __name__ == "__main__":
    main()
