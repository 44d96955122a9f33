"""Docstrings made of the pieces that people get right, and nearly right."""

WORDS = ["pump", "the", "Tank", "drains.", "x", "level:", "a_b", "3", "é", "int", "(a)", "ends,"]
MARKUP = [
    *["`x`", "``x``", "*x*", "**x**", ":func:`f`", ":py:obj:`~.T`", "`a <https://b.c>`_", "`*p`"],
    *["*", "**", "`", "``", "|", "_", "*p", "**k", "x_", "x__", "__x__", "|x|", "[1]_", "`x`_"],
    *[":", "::", "\\", "\\*", "\\ ", "(", ")", "'", '"', "<", ">", "[", "]", "-", "/", "—", "“"],
    *[":fucn:`f`", ":f:", "`x`:sub:", ",", ".", "\xa0", "\t", ":meta x:"],
]
LINE_STARTS = [
    *["- ", "* ", "1. ", "2. ", "1) ", "a. ", "#. ", "(1) ", ">>> ", ":param x: ", ":rtype: "],
    *["x : ", "y (int): ", "x, y : ", "*args : ", "int: ", "ValueError: ", "| ", "-v  ", "-- "],
    *[".. note:: ", ".. deprecated:: 1.0 ", ".. code-block:: ", ".. math:: ", ".. [1] ", ".. "],
    *[".. attribute:: ", ".. rubric:: ", ".. plot:: ", ":func:`f` : "],
]
WHOLE_LINES = ["---", "-----", "=========", "== ==", "+---+", "...", "::", "ValueError", "int", "x"]
TITLES = [
    *["Parameters", "Args", "Keyword Args", "Returns", "Yields", "Raises", "Attributes", "Methods"],
    *["See Also", "Notes", "Note", "Examples", "Warns", "References", "Usage"],
]
INLINE_PIECES = [
    *["`", "`", "``", "*", "**", "|", "||", "_", "_", ":", "::", " ", " ", " ", "a", "b1", "é"],
    *[":fucn:", ":func:", "`a <b>`_", "\n", *"()[]{}<>^-+.,'\"\\"],
]
KINDS = ["function", "function", "function", "class", "attribute", "module"]


def random_text(rng, noise):
    pieces = []
    for _ in range(rng.randint(1, 4)):
        pool = MARKUP if rng.random() < noise else MARKUP[:8] + WORDS * 2
        pieces += rng.choice(pool), "" if rng.random() < noise else " "
    return "".join(pieces).rstrip()


def random_paragraph(rng):
    """Marks packed closely, where docutils' rules for what starts and ends markup decide."""
    return "x " + "".join(rng.choices(INLINE_PIECES, k=rng.randint(2, 10)))


def random_docstring(rng):
    noise = rng.choice([0, 0, 0.05, 0.15, 0.6])
    lines, margin = [], 0
    for _ in range(rng.randint(1, 3 if noise > 0.5 else 9)):
        roll = rng.random()
        if roll < 0.17:
            title = rng.choice(TITLES)
            lines += [""] * (rng.random() < 0.8)
            margin = rng.choice([0, 4])
            lines += [f"{title}:"] if margin else [title, "-" * len(title)]
        elif roll < 0.37:
            lines.append("")
        elif roll < 0.43:
            lines.append(" " * margin + rng.choice(WHOLE_LINES))
        else:
            start = rng.choice(LINE_STARTS) if rng.random() < 0.35 else ""
            indent = margin + rng.choice([0, 0, 0, 0, 0, 2, 3, 4, 4, 8])
            end = "::" if rng.random() < 0.04 else ""
            lines.append(" " * indent + start + random_text(rng, noise) + end)
    return "\n    ".join(lines)
