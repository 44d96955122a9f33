"""Compare the RST rules with a real Sphinx build (autodoc and napoleon), docstring by docstring.

Each docstring is put on a Python stand-in of the same name and kind, with a page of its own.
The comparison is then repeated on a copy that `--fix --unsafe-fixes` has been over.

usage: python benchmarks/compare_sphinx.py [--config FILE] [FOLDER...]   (default: the corpus)
"""

import argparse
import ast
import io
import re
import shutil
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from linting import lint
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils
from wheels import CORPUS, cython_files, folder_of

from cylint.rules.rst.docstrings import Documented, owner_of
from cylint.syntax.parser import parse
from cylint.syntax.source import SourceError, SourceFile
from cylint.syntax.walk import walk

ESCAPE_RULE, PARAMETER_RULE = "RST001", "RST015"
WARNING = re.compile(r"page(\d+).*?(?:WARNING|ERROR|CRITICAL): ([^\n\x1b]*)")


class Docstring(NamedTuple):
    kind: str
    name: str
    value: str


def docstrings(folder: Path) -> dict[tuple[Path, range], Docstring]:
    """By file and rows."""
    found = {}
    for path in cython_files(folder):
        try:
            source = SourceFile.decode(path, path.read_bytes())
            tree = parse(source)
        except SourceError as error:
            print(f"{path.name}: left out: {error.message}")
            continue
        for node in walk(tree):
            if isinstance(node, Documented) and (doc := node.doc):
                rows = range(source.position(doc.at)[0], source.position(doc.end)[0] + 1)
                with warnings.catch_warnings(action="ignore"):
                    value = ast.literal_eval(f"({source.text[doc.at : doc.end]})")
                name = getattr(node, "name", None) or "anonymous"
                found[path, rows] = Docstring(owner_of(node).kind, name, value)
    return found


def stand_in(module: ModuleType, doc: Docstring) -> str:
    """The directive that documents the stand-in."""

    def method(self: object) -> None: ...

    method.__doc__, method.__module__ = doc.value, module.__name__
    if doc.kind == "module":
        module.__doc__ = doc.value
        return f"automodule:: {module.__name__}"
    if doc.kind == "class":
        members = {"__doc__": doc.value, "__module__": module.__name__}
        setattr(module, doc.name, type(doc.name, (), members))
        return f"autoclass:: {module.__name__}::{doc.name}"
    kind, member = ("method", method) if doc.kind == "function" else ("property", property(method))
    vars(module)["Holder"] = type("Holder", (), {doc.name: member, "__module__": module.__name__})
    return f"auto{kind}:: {module.__name__}::Holder.{doc.name}"


def sphinx_messages(docs: list[Docstring]) -> dict[Docstring, list[str]]:
    log = io.StringIO()
    messages: dict[Docstring, list[str]] = {doc: [] for doc in docs}
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch)
        (site / "conf.py").write_text('extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]')
        (site / "index.rst").write_text("Index\n=====\n")
        for number, doc in enumerate(docs):
            module = sys.modules[f"page{number}"] = ModuleType(f"page{number}")
            (site / f"page{number}.rst").write_text(f".. {stand_in(module, doc)}\n   :no-index:\n")
        with patch_docutils(site), docutils_namespace():
            Sphinx(
                site, site, site / "out", site / "trees", "dummy", None, None, log
            ).builder.read()
    for page, message in WARNING.findall(log.getvalue()):
        messages[docs[int(page)]].append(message)
    return messages


def compare(folder: Path, options: list[str]) -> Counter[str]:
    """Changes the folder."""
    before, findings, tally = docstrings(folder), defaultdict(list), Counter[str]()
    for each in lint(folder, options):
        findings[folder / each.path].append(each)
    lint(folder, [*options, "--fix", "--unsafe-fixes"])
    after = docstrings(folder)
    messages = sphinx_messages(list({*before.values(), *after.values()}))
    for ((path, rows), doc), fixed in zip(before.items(), after.values(), strict=True):
        codes = {each.code for each in findings[path] if each.line in rows} - {PARAMETER_RULE}
        verdict = "warned" if messages[doc] else "clean"
        is_reported = bool(codes if messages[doc] else codes - {ESCAPE_RULE})
        tally.update({verdict: 1, f"{verdict} and reported": int(is_reported)})
        if is_reported != bool(messages[doc]):
            print(f"{path.name}:{rows.start}: Sphinx {messages[doc]}, cylint {sorted(codes)}")
        old, new = Counter(messages[doc]), Counter(messages[fixed])
        tally["messages"] += old.total()
        tally["messages fixed"] += (old - new).total()
        tally["messages new"] += (new - old).total()
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path)
    parser.add_argument("folders", nargs="*", type=Path)
    arguments = parser.parse_args()
    options = ["--select=RST"]
    if arguments.config:
        options.append(f"--config={arguments.config.resolve()}")
    total = Counter[str]()
    for folder in arguments.folders or map(folder_of, CORPUS):
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy").resolve()
            shutil.copytree(folder, copy, copy_function=shutil.copyfile)
            tally = compare(copy, options)
        print(folder.name, dict(tally), flush=True)
        total.update(tally)
    print("total", dict(total))


if __name__ == "__main__":
    main()
