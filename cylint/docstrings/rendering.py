"""A docstring as docutils receives it, and the way back to the docstring's value."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from cylint.caching import cached
from cylint.docstrings import napoleon, parser
from cylint.docstrings.autodoc import Prepared
from cylint.docstrings.options import DocstringOptions
from cylint.docstrings.parser import Complaint
from cylint.docstrings.precheck import without_valid_blocks

# How far to each side of a character its surroundings are compared.
_CONTEXT = 120


class _Flat:
    """Lines without their indentation, as one text."""

    def __init__(self, lines: list[str]) -> None:
        stripped = [re.sub(r"\n +", "\n", line.strip()) for line in lines]
        self.text = "\n" + "\n".join(stripped) + "\n"
        self.starts = list(accumulate([len(line) + 1 for line in stripped], initial=1))

    def position(self, at: int) -> tuple[int, int]:
        line = max(bisect_right(self.starts, at) - 1, 0)
        return line, max(at - self.starts[line], 0)


class Rendering:
    """`written` holds the lines after autodoc, `rendered` those after napoleon too."""

    def __init__(self, written: Prepared, options: DocstringOptions) -> None:
        self.written, self.value, self.options = written, written.value, options
        self.rendered = napoleon.rewrite(written.lines, written.owner.kind, options.style)
        self._suspect = without_valid_blocks(self.rendered, options)
        self._parsed = parser.parse(self._suspect, written.owner.kind, options)
        self.complaints = self._parsed.complaints

    @cached
    def words(self) -> list[str]:
        """What a reader sees."""
        if self._suspect == self.rendered:
            return self._parsed.words
        return parser.parse(self.rendered, self.written.owner.kind, self.options).words

    @cached
    def _flat_written(self) -> _Flat:
        return _Flat(self.written.lines)

    @cached
    def _flat_rendered(self) -> _Flat:
        return _Flat([*self.rendered, ""])

    def written_line(self, rendered_line: int) -> int:
        """The written line that a rendered line comes from."""
        flat = self._flat_rendered
        rendered_line = min(rendered_line, len(self.rendered) - 1)
        while rendered_line and not self.rendered[rendered_line].strip():
            rendered_line -= 1
        # napoleon puts its own text in front of the author's.
        generated = re.match(
            r" *:(?:param|type|raises|keyword|kwtype) ", self.rendered[rendered_line]
        )
        if generated:
            at = flat.starts[rendered_line] + len(generated[0].lstrip())
        else:
            at = flat.starts[rendered_line + 1] - 2
            at -= min(at - flat.starts[rendered_line], 2)
        return self._origin(at)[0]

    def offset(self, complaint: Complaint, index: int) -> int:
        """Where a character of a complaint's paragraph lies in the value."""
        assert complaint.spot
        paragraph, flat = complaint.spot.paragraph, self._flat_rendered
        *earlier, before = paragraph[:index].split("\n")
        line = (before + paragraph[index:].partition("\n")[0]).strip()
        at = flat.starts[complaint.line]
        for each in map(str.strip, earlier):
            if (found := flat.text.find(each, at)) >= 0:
                at = found + len(each)
        # In a table, docutils' line numbers run a little ahead.
        found = flat.text.find(line, at)
        at = found if found >= 0 else max(flat.text.rfind(line), 0)
        return self.written.offset(*self._origin(at + len(before.lstrip())))

    def _origin(self, at: int) -> tuple[int, int]:
        """Find a rendered character by the longest run around it that was also written."""
        rendered, written = self._flat_rendered.text, self._flat_written.text
        if rendered.rstrip() == written.rstrip():
            return self._flat_written.position(at)

        def reach(fragment: Callable[[int], str], room: int) -> int:
            sizes = range(1, min(room, _CONTEXT) + 1)
            return bisect_right(sizes, False, key=lambda size: fragment(size) not in written)

        def widest(line_start: int, line_end: int) -> tuple[int, int]:
            end = at + reach(lambda size: rendered[at : at + size], line_end - at)
            rightwards = at - reach(lambda size: rendered[at - size : end], at - line_start), end
            start = at - reach(lambda size: rendered[at - size : at + 1], at - line_start)
            leftwards = start, at + reach(lambda size: rendered[start : at + size], line_end - at)
            return max(rightwards, leftwards, key=lambda run: run[1] - run[0])

        start, end = widest(rendered.rfind("\n", 0, at) + 1, rendered.find("\n", at))
        # Among equal runs, napoleon keeps the order.
        run = re.compile(re.escape(rendered[start:end]))
        rank = sum(match.start() < start for match in run.finditer(rendered))
        places = [match.start() for match in run.finditer(written)]
        return self._flat_written.position(places[min(rank, len(places) - 1)] + at - start)
