"""Options, exit status and bad input."""

import json
import os
import subprocess
import sys

import pytest

from cylint import __version__


def test_exit_status(toys):
    toys.write({"clean.pyx": "x = 1\n", "poor.pyx": "bad\n"})
    assert toys.run("clean.pyx").exit_code == 0
    assert toys.run("poor.pyx").exit_code == 1
    missing = toys.run("poor.pyx", "absent.pyx")
    assert missing.exit_code == 2
    assert "absent.pyx: no such file or directory" in missing.stderr
    assert "TOY001" in missing.stdout


def test_python_dash_m():
    command = [sys.executable, "-m", "cylint", "--version"]
    assert subprocess.check_output(command, text=True) == f"cylint {__version__}\n"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("def f(:\n", "SYN001"),
        (b"\x7fELF\0\0", "SYN002"),
        (b"x = '\xff'\n", "SYN002"),
        ("(" * 200_000, "SYN003"),
    ],
    ids=["syntax", "binary", "undecodable", "nested"],
)
def test_an_unreadable_file_is_a_finding_and_the_others_are_checked(toys, content, code):
    toys.write({"a.pyx": content, "b.pyx": "bad\n"})
    assert [each["code"] for each in toys.findings("--ignore", "SYN")] == [code, "TOY001"]
    assert toys.run().exit_code == 1


def test_a_pipe_named_like_a_source_file_is_refused(toys):
    os.mkfifo("pipe.pyx")
    result = toys.run()
    assert (result.exit_code, result.stderr) == (2, "error: pipe.pyx: not a regular file\n")


def test_no_files_gives_a_warning(workspace):
    result = workspace.run()
    assert result.exit_code == 0
    assert "no Cython files" in result.stderr


def test_a_rule_that_throws_loses_no_other_finding(toys):
    toys.write({"a.pyx": "throw\nbad\n"})
    for _ in range(2):  # a crash is never cached
        result = toys.run()
        assert result.exit_code == 2
        assert "a.pyx: internal error: TOY004 failed" in result.stderr
        assert "thrown on purpose" in result.stderr
        assert "a.pyx:2:1: TOY001" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("", [1, 2]),
        ("--select TOY002", [2]),
        ("--select risky,replaced", [1, 2]),
        ("--select ALL --ignore GEN", [1, 2]),
        ("--select TOY00", [1, 2]),
        ("--extend-select picky", [1, 2, 3]),
        ("--ignore TOY001", [2]),
        ("--select TOY001 --ignore TOY", [1]),
        ("--select TOY001 --ignore replaced", []),
        ("--select TOY001 --select TOY005", [1, 3]),
    ],
)
def test_selection(toys, arguments, rows):
    toys.write({"a.pyx": "bad\nrisky\npicky\n"})
    assert [row for _, row in toys.places(*arguments.split())] == rows


@pytest.mark.parametrize("option", ["--select", "--extend-select", "--ignore", "--explain"])
def test_an_unknown_rule_gets_a_suggestion(toys, option):
    result = toys.run(option, "replased")
    assert result.exit_code == 2
    assert "unknown rule `replased`; did you mean `replaced`?" in result.stderr


def test_explain_and_list(workspace):
    explained = workspace.run("--explain", "syntax-error").stdout
    assert explained.startswith("SYN001 syntax-error\n")
    assert explained == workspace.run("--explain", "SYN001").stdout
    assert "GEN901  unused-suppression" in workspace.run("--list-rules").stdout
    listed = json.loads(workspace.run("--list-rules", "--output-format", "json").stdout)
    assert {each["code"]: each["default"] for each in listed}["GEN901"] is False


def test_stdin_replaces_the_named_file(toys):
    toys.write({"a.pyx": "x = 1\n"})
    assert toys.run("--stdin-filename", "a.pyx", stdin="bad\n").stdout.startswith(
        "a.pyx:1:1: TOY001"
    )
    assert toys.run("-", stdin="bad\n").stdout.startswith("-:1:1: TOY001")
    assert toys.run("a.pyx").exit_code == 0


@pytest.mark.parametrize(
    ("given", "fixed"), [(b"bad\r\n", b"good\r\n"), (b"x\n", b"x\n"), (b"", b"")]
)
def test_stdin_with_fix_prints_the_text_and_writes_nothing(toys, given, fixed):
    result = toys.run("--fix", "--stdin-filename", "a.pyx", "-", stdin=given)
    assert (result.exit_code, result.stdout_bytes) == (0, fixed)
    assert not list(toys.root.iterdir())
