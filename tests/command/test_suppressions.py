import pytest

IGNORE = "# cylint: ignore[TOY001]"


@pytest.mark.parametrize(
    ("source", "rows"),
    [
        (f"bad  {IGNORE} we mean it\nbad\n", [2]),
        (f"bad  {IGNORE}", []),
        (f"{IGNORE}\nbad\nbad\n", [3]),
        (f"{IGNORE}\n# The reason goes on.\nbad\nbad\n", [4]),
        (f"{IGNORE}\nf(\n    bad,\n)\nbad\n", [5]),
        (f"f(\n    {IGNORE}\n    bad,\n    bad,\n)\n", [4]),
        (f"{IGNORE}\nif bad:\n    bad\n", [3]),
        (f"{IGNORE}\n@cached\ndef f(x=bad):\n    bad\n", [4]),
        (f"x = bad + \\\n    1  {IGNORE}\n", []),
        (f'bad, """\ntext\n"""  {IGNORE}\nbad\n', [4]),
        (f"x = 1  {IGNORE}\nbad\n", [2]),
        (f"bad, '{IGNORE}'\n", [1]),
        ("bad, risky  # noqa  # cylint: ignore[replaced, TOY002]\n", []),
        ("bad, risky  # cylint:ignore [TOY]\n", []),
        ("bad, risky  # cylint: ignore\n", []),
        ("bad  # cylint: ignore[TOY002]\n", [1]),
        ("bad  # cylint: ignore[TOY001\n", [1]),
        ("bad  # cylint: ignored\n", [1]),
        ("bad\nrisky\n# cylint: ignore-file[TOY001]\nbad\n", [2]),
        ("bad  # no-cython-lint\n", [1]),
        ("# cylint: ignore-file[ALL]\ndef f(:\n", [2]),
    ],
)
def test_reach(toys, source, rows):
    toys.write({"a.pyx": source})
    assert [row for _, row in toys.places("--select", "TOY")] == rows


def test_a_suppressed_finding_is_not_fixed(toys):
    toys.write({"a.pyx": f"bad  {IGNORE}\nbad\n"})
    toys.run("--fix")
    assert toys.read("a.pyx") == f"bad  {IGNORE}\ngood\n"


def test_unused_suppressions(toys):
    source = (
        f"bad  # cylint: ignore[TOY001, TOY002]\nx = 1  {IGNORE}\ny = 1  # cylint: ignore[picky]\n"
    )
    toys.write({"a.pyx": source})
    assert toys.findings() == []
    found = toys.findings("--extend-select", "unused-suppression")
    assert [(each["location"]["row"], each["message"]) for each in found] == [
        (1, "suppression of `TOY002` silences nothing"),
        (2, "suppression of `TOY001` silences nothing"),
    ]
