"""What the fixtures of the general rules cannot show: safety, settings and other files."""

import ast
import subprocess
import sys

import Cython
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

NAMES = ["acos", "asin", "atan", "cos", "sin"]
SEPARATORS = [", ", ",", ",\n    ", ",  # note\n    ", ",\n    # note\n    ", "\n    , "]
SEEDED = settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def fixed(workspace, text, *options):
    workspace.write({"a.pyx": text})
    result = workspace.run("--no-cache", "--fix", *(options or ("--select", "GEN")), "a.pyx")
    assert result.exit_code in (0, 1), result.stderr
    return workspace.read("a.pyx")


def messages(workspace, code, *paths):
    return [each["message"] for each in workspace.findings("--select", code, *paths)]


def imported_names(text):
    return [each.name for each in ast.walk(ast.parse(text)) if isinstance(each, ast.alias)]


@SEEDED
@given(
    separators=st.lists(st.sampled_from(SEPARATORS), min_size=4, max_size=4),
    ending=st.sampled_from(["", ",", ",\n", "  # note\n", ",  # note\n"]),
    used=st.sets(st.sampled_from(NAMES)),
)
def test_any_layout_of_an_import_keeps_the_used_names(workspace, separators, ending, used):
    listed = "".join(map("".join, zip(NAMES, [*separators, ending], strict=True)))
    text = f"if True:\n    from math import ({listed})\nprint({', '.join(sorted(used))})\n"
    result = fixed(workspace, text)
    assert imported_names(result) == sorted(used)
    assert result.count("# note") == text.count("# note") or len(used) == 0


@SEEDED
@given(st.lists(st.sampled_from(["\n    ", "\n\n    ", "\n    # note\n    ", "; "]), max_size=4))
def test_removing_every_statement_leaves_a_block(workspace, separators):
    body = "".join(f"import os{each}" for each in separators)
    assert imported_names(fixed(workspace, f"def f():\n    {body}import re\nf()\n")) == []


def test_removing_the_last_line_of_a_file_without_a_line_break_leaves_a_block(workspace):
    assert fixed(workspace, "if True:\n    import os") == "if True:\n    pass"


def test_a_silenced_name_survives_the_fix_of_its_neighbour(workspace):
    text = "from math import (\n    cos,\n    sin,  # no-cython-lint\n)\n"
    assert fixed(workspace, text) == text.replace("    cos,\n", "")


def test_fixes_keep_line_ends_and_non_ascii_names(workspace):
    text = "\ufeffimport os\r\n\r\ndef f(é):\r\n\tfor größe in é:\r\n\t\tprint(f'ü')\r\n"
    assert fixed(workspace, text) == "\ufeffdef f(é):\r\n\tfor _größe in é:\r\n\t\tprint('ü')\r\n"


@pytest.mark.parametrize(
    "text",
    [
        "import plugins\n",
        "import readline\n",
        "from .errors import ParseError\n",
        "import os\nprint(globals()['os'])\n",
        "cimport numpy\n",
        "from absent cimport thing\n",
        'from libc.stdio cimport FILE\ncdef extern from *:\n    "static FILE *log;"\n',
    ],
)
def test_an_import_that_may_matter_is_removed_only_on_request(workspace, text):
    assert fixed(workspace, text, "--select", "GEN001") == text
    assert "import" not in fixed(workspace, text, "--select", "GEN001", "--unsafe-fixes")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pkg/core/api.py", "from .a import (\n    other,\n    helper,\n)\n"),
        ("pkg/core/api.py", "from . import a\nprint(a.helper)\n"),
        ("pkg/__init__.py", "from pkg.core.a import helper as public\n"),
    ],
)
def test_a_re_export_is_in_use_until_its_importer_changes(workspace, name, text):
    workspace.write({"pkg/core/a.pyx": "from tools import helper\n", name: text})
    assert messages(workspace, "GEN001", "pkg/core/a.pyx") == []
    workspace.write({name: "from data import helper\n"})
    assert messages(workspace, "GEN001", "pkg/core/a.pyx") == [
        "`helper` is imported but never used"
    ]


def test_a_fragment_alone_is_judged_with_all_of_its_includers(workspace):
    workspace.write({"a.pyx": 'include "part.pxi"\nprint(os)\n', "part.pxi": "import os, re\n"})
    assert messages(workspace, "GEN001", "part.pxi") == ["`re` is imported but never used"]
    workspace.write({"b.pyx": 'include "part.pxi"\nprint(re)\n'})
    assert messages(workspace, "GEN001", "--no-cache", "part.pxi") == []


def test_a_cimport_that_the_pxd_gets_by_a_star_may_be_unused(workspace):
    files = {"a.pyx": "from b cimport level\n", "a.pxd": "from b cimport *\n"}
    workspace.write({**files, "b.pxd": "cdef int level\n"})
    assert messages(workspace, "GEN001") == ["`level` is cimported but never used"]


@pytest.mark.skipif(Cython.__version__.startswith("3.1."), reason="needs Cython 3.2")
def test_an_f_string_that_nests_its_own_quotes_keeps_them(workspace):
    text = "print(f'{table['key']}')\n"
    assert fixed(workspace, text, "--select", "quote-style") == text
    assert messages(workspace, "quote-style") == []


def test_a_local_prototype_is_no_unused_variable(workspace):
    text = "def f():\n    cdef:\n        a.b(c)\n        int g(int)\n"
    assert fixed(workspace, text, "--select", "GEN002") == text


def test_a_variable_typed_by_a_decorator_keeps_its_name(workspace):
    text = "cimport cython\n@cython.locals(i=int)\ndef f(x):\n    for i in x:\n        f(x)\n"
    assert fixed(workspace, text) == text
    assert messages(workspace, "GEN") == ["loop variable `i` is not used in the loop"]


def test_a_missing_include_may_use_any_import(workspace):
    workspace.write({"a.pyx": 'import os\ninclude "generated.pxi"\n'})
    assert messages(workspace, "GEN") == []


def test_opt_in_rules_stay_out_of_the_family(workspace):
    workspace.write({"a.pyx": "from . import b\nprint( b,'c')\n"})
    assert messages(workspace, "GEN") == []


def test_style_settings(workspace):
    style = "[style]\nmax-line-length = 12\npycodestyle-ignore = ['E2']\nquotes = 'single'\n"
    workspace.write({"cylint.toml": style, "a.pyx": "print( \"a\",'b')\n"})
    assert messages(workspace, "GEN801") == ["E501 line too long (15 > 12 characters)"]
    assert messages(workspace, "GEN802") == ["string is not in single quotes"]


def test_whitespace_is_fixed_outside_strings_only(workspace):
    text = 'a = """one \ntwo"""  \n  \nb = 1'
    assert fixed(workspace, text, "--select", "GEN801") == 'a = """one \ntwo"""\n\nb = 1\n'


@pytest.mark.compiled
def test_safe_fixes_leave_a_module_that_translates(workspace):
    text = """\
from libc.math cimport cos, sin
cdef double spin(int n) noexcept nogil:
    cdef int i, spare
    cdef:
        double *unread
    for i in range(n):
        n += 1
    return sin(n)
def squares(int n):
    cdef long k
    return list(k * k for k in range(n)), spin(n)
"""
    result = fixed(workspace, text)
    assert messages(workspace, "GEN") == []
    assert "cdef int _i\n" in result and "cdef long k\n" in result
    subprocess.run([sys.executable, "-m", "cython", "-3", "a.pyx"], check=True)
