"""What the initialiser fix writes is translated, compiled and run."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"

pytestmark = pytest.mark.compiled


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def build_fixed(fixture, workspace, *, cpp):
    shutil.copytree(FIXTURES / fixture, workspace.root, dirs_exist_ok=True)
    result = workspace.run("--select", "AGG", "--fix", "--unsafe-fixes", "cases.pyx")
    assert result.exit_code == 0, result.stdout
    run(sys.executable, "-m", "cython", "-3", "-Werror", *["--cplus"] * cpp, "cases.pyx")
    include = sysconfig.get_paths()["include"]
    compiler = ("g++", "cases.cpp") if cpp else ("gcc", "cases.c")
    run(*compiler, "-Werror", "-shared", "-fPIC", f"-I{include}", "-o", "cases.so")


def evaluate(*calls):
    program = f"from cases import *\nprint(repr([{', '.join(calls)}]))"
    return eval(run(sys.executable, "-c", program))


def test_fix_keeps_the_meaning_in_every_position(workspace):
    build_fixed("omitted-members", workspace, cpp=True)
    # Each `tick()` gives the next number, so the results show the order of evaluation.
    expected = {
        "declared(3)": 15,
        "declared_in_a_block(3)": 13,
        "assigned(-4)": 7,
        "reads_its_target(3)": 6,
        "survives_an_exception(1)": 5,
        "pushed(2)": ([0, 1, 1, 2], "taken", 2),
        "two_in_one_statement(0)": 304,
        "nested(10)": (5, 16, 3, 2, 10),
        "only_the_header_has_it(4)": 4,
        "type_is_not_cimported(5)": 5,
        "no_arm_of_the_union(6)": 6,
        "in_a_test(1)": 1,
        "Pen().move(2)": 2,
    }
    assert dict(zip(expected, evaluate(*expected), strict=True)) == expected


def test_fix_of_structs_with_unions_compiles(workspace):
    build_fixed("union-in-initialiser", workspace, cpp=False)
    assert evaluate("flattened(7)", "named(8)") == [(7, 7, 7, 7), 8]


def test_fix_makes_a_rejected_initialiser_compile(workspace):
    build_fixed("uncompilable-initialiser", workspace, cpp=True)
    assert evaluate("hits(9)") == [(9, 9, 9)]
