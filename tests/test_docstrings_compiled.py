"""The RST fixtures, compiled and put through a real Sphinx autodoc build."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from cylint.rules.registry import rules_of

pytestmark = pytest.mark.compiled

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Sphinx has no such checks.
OWN_CHECKS = {"unknown-parameter", "docstring-over-limit"}
MODULES = {
    f"{rule.name}_{path.stem}".replace("-", "_").replace(".", "_"): path
    for rule in rules_of("RST")
    if rule.name not in OWN_CHECKS
    for path in sorted((FIXTURES / rule.name).glob("cases*.pyx"))
}
# Reported, though no page shows a `cdef` function and Sphinx passes some control characters on.
# Its message for an anonymous link names no docstring.
UNSEEN_BY_SPHINX = {"in_c", "latex", "product", "windows_path", "anonymous"}
# Sphinx looks for the files, and cylint never does.
UNSEEN_BY_CYLINT = {"files_stay_unread"}

# The fixtures' "own" roles, directives and targets, defined as a project would define them.
CONFIGURATION = """
from docutils.parsers.rst import Directive

extensions = [f"sphinx.ext.{name}" for name in ("autodoc", "napoleon", "extlinks", "intersphinx")]
extlinks = {name: ("%s", "%s") for name in ("doi", "issue", "valve", "rfunc")}
rst_epilog = '''
.. _NumPy: https://example.org
.. _the guide: https://example.org
.. |logo| replace:: logo
'''

class Own(Directive):
    has_content = True

    def run(self):
        return []

def setup(app):
    app.add_directive("plot", Own)
    app.add_directive("valve-diagram", Own)
"""
# Reading is where docstrings are parsed; writing would add only cross-reference checks.
BUILD = """
import sys
from sphinx.application import Sphinx

Sphinx(".", ".", "out", "trees", "dummy", status=None, warning=sys.stdout).builder.read()
"""
DEFINITION = re.compile(r"(?:def|cdef class|cpdef enum|cdef void) (\w+)")


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def warnings(tmp_path_factory):
    """What Sphinx says of all the modules."""
    folder = tmp_path_factory.mktemp("site")
    for name, path in MODULES.items():
        shutil.copyfile(path, folder / f"{name}.pyx")
        (folder / f"{name}.rst").write_text(f":orphan:\n\n.. automodule:: {name}\n   :members:\n")
    (folder / "index.rst").write_text("Fixtures\n========\n")
    (folder / "conf.py").write_text(CONFIGURATION)
    sources = [f"{name}.pyx" for name in MODULES]
    run(sys.executable, "-m", "cython", "-3", "-X", "binding=False", *sources, folder=folder)
    include = sysconfig.get_path("include")
    for name in MODULES:
        run(
            "cc",
            "-shared",
            "-fPIC",
            "-w",
            "-I",
            include,
            f"{name}.c",
            "-o",
            f"{name}.so",
            folder=folder,
        )
    return run(sys.executable, "-c", BUILD, folder=folder)


def definition_at(lines, row):
    """The top-level name around a row; empty for the module's own docstring."""
    names = [match[1] for line in lines[:row] if (match := DEFINITION.match(line))]
    return names[-1] if names else ""


@pytest.mark.parametrize("module", MODULES)
def test_sphinx_warns_of_the_docstrings_that_are_reported(module, warnings, workspace):
    text = MODULES[module].read_text()
    workspace.write({"cases.pyx": text, "cylint.toml": '[docstrings]\nstyle = "both"\n'})
    rows = [row for _, row in workspace.places("--no-cache", "--select", "RST")]
    reported = {definition_at(text.split("\n"), row) for row in rows}
    warned = set(re.findall(rf"docstring of {module}\b\.?(\w*)", warnings))
    assert warned - UNSEEN_BY_CYLINT == reported - UNSEEN_BY_SPHINX, warnings
    assert warned or module.endswith("_fixed")
