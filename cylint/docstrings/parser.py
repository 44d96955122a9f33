"""Run docutils as Sphinx would, on text alone: no directive here reads a file or a URL."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives, states
from docutils.statemachine import StringList

from cylint.docstrings.autodoc import Kind
from cylint.docstrings.faults import OverLimit
from cylint.docstrings.options import DocstringOptions
from cylint.docstrings.vocabulary import (
    FROM_DOCUTILS,
    OPAQUE,
    SHAPES,
    VERSION_NOTE,
    Shape,
    correction,
)

# Each unclosed start-string costs a search of its paragraph, so their number needs a bound.
MAX_COMPLAINTS = 100
# A step is a line that docutils visits, or a piece of inline markup.
MAX_STEPS = 20_000
# Each remark about a repeated target makes docutils go over all the earlier ones.
_STEPS_PER_MESSAGE = 40
_REFERENCES = (nodes.reference, nodes.footnote_reference, nodes.substitution_reference)
_SPHINX_SUBSTITUTIONS = {"release", "today", "translation progress", "version"}
_standard_directive = directives.directive


class Spot(NamedTuple):
    """A range in the text of one paragraph."""

    paragraph: str
    start: int
    end: int


class Complaint(NamedTuple):
    """One of Sphinx's messages. Lines count from 0; for a spot, it is the paragraph's first."""

    message: str
    line: int
    spot: Spot | None = None


class Parsed(NamedTuple):
    document: nodes.document
    complaints: list[Complaint]

    @property
    def words(self) -> list[str]:
        for message in list(self.document.findall(nodes.system_message)):
            message.parent.remove(message)
        return re.findall(r"[^\W_]+", self.document.astext())


class _Enough(Exception):
    """No more complaints are wanted."""


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(rst.Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = settings.raw_enabled = False
    return settings


@cache
def _inline_patterns() -> Any:
    inliner = states.Inliner()
    inliner.init_customizations(_settings())
    return inliner.patterns


class _Inliner(states.Inliner):
    """Knows which characters it is reading, and takes every role for plain text."""

    def __init__(self, reader: "_Reader") -> None:
        super().__init__()
        self.reader = reader
        self.paragraph = ""
        self.spot: Spot | None = None
        self.dispatch = {mark: self._tracked(read) for mark, read in self.dispatch.items()}

    def init_customizations(self, settings: Any) -> None:
        # Left out: the search for bare URLs, which is slow and never complains.
        self.patterns = _inline_patterns()

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> Any:
        self.paragraph = text
        return super().parse(text, lineno, memo, parent)

    def _tracked(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def tracked(_: object, match: re.Match[str], lineno: int) -> Any:
            self.reader.spend(1)
            skipped = len(self.paragraph) - len(match.string)
            self.spot = spot = Spot(self.paragraph, skipped + match.start(), skipped + match.end())
            before, inlines, rest, messages = read(self, match, lineno)
            self.spot = None
            if inlines and isinstance(inlines[0], _REFERENCES):
                whole = spot._replace(end=len(self.paragraph) - len(rest))
                self.reader.references.append((inlines[0], lineno - 1, whole))
            return before, inlines, rest, messages

        return tracked

    def interpreted(self, rawsource: str, text: str, role: str, lineno: int) -> Any:
        reader = self.reader
        if (
            role
            and role not in reader.roles
            and correction("role", role, reader.options) is not None
        ):
            reader.complain(f'Unknown interpreted text role "{role}".', lineno - 1)
        return [nodes.inline(rawsource, text)], []


@cache
def _stand_in(shape: Shape) -> type[rst.Directive]:
    any_option: Any = defaultdict(lambda: directives.unchanged, name=directives.unchanged)

    class StandIn(rst.Directive):
        required_arguments = shape.required
        optional_arguments = shape.optional
        final_argument_whitespace = shape.free_text
        has_content = shape.content != "none"
        option_spec = (
            any_option
            if shape.options is None
            else dict.fromkeys(shape.options, directives.unchanged)
        )

        def run(self) -> list[nodes.Node]:
            if shape.needs_content:
                self.assert_has_content()
            node = nodes.inline()
            if shape is VERSION_NOTE or self.name in ("admonition", "rubric", "sidebar", "topic"):
                for title in self.arguments[shape is VERSION_NOTE :]:
                    node += self.state.inline_text(title, self.lineno)[0]
            if shape.content == "markup":
                titles = not shape.needs_content and shape is not VERSION_NOTE
                self.state.nested_parse(self.content, self.content_offset, node, titles)
            else:
                node += nodes.Text("\n".join(self.content))
            return [node]

    return StandIn


class _LazyStates(dict[str, Any]):
    def __init__(self, machine: Any, classes: Any) -> None:
        self.machine = machine
        self.classes = {each.__name__: each for each in classes}

    def __missing__(self, name: str) -> Any:
        self[name] = state = self.classes[name](self.machine)
        if hasattr(self.machine, "memo"):  # it is running already
            state.runtime_init()
        return state


class _NestedMachine(states.NestedStateMachine):
    """docutils makes a machine of fifteen states for each list, and uses one or two of them."""

    def add_states(self, state_classes: Any) -> None:
        self.states = _LazyStates(self, state_classes)


class _Machine(states.RSTStateMachine):
    add_states = _NestedMachine.add_states


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    standard = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, standard)


class _Document(nodes.document):
    def __init__(self, reader: "_Reader") -> None:
        super().__init__(
            _settings(), utils.new_reporter("docstring", _settings()), source="docstring"
        )
        self.reader = reader

    def note_source(self, source: Any, offset: Any) -> None:
        self.reader.spend(1)
        super().note_source(source, offset)


class _Reader:
    def __init__(self, lines: list[str], options: DocstringOptions) -> None:
        self.lines = lines
        self.steps = 0
        self.options = options
        self.roles = set(re.findall(r"\.\. role:: +([\w-]+)", "\n".join(lines)))
        self.references: list[tuple[nodes.Element, int, Spot]] = []
        self.inliner = _Inliner(self)
        self.document = _Document(self)
        self.document.reporter.attach_observer(self._observe)
        self.spend(len(lines))
        self.complaints: list[Complaint] = []

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise OverLimit("it holds too much markup")

    def read(self, kind: Kind) -> Parsed:
        machine = _Machine(states.state_classes, "Body")
        with (
            # docutils has no hook for this look-up; Sphinx replaces it in the same way.
            _replaced(directives, "directive", self._directive),
            _replaced(states.RSTState, "nested_sm", _NestedMachine),
            suppress(_Enough),
        ):
            machine.run(StringList(self.lines, "docstring"), self.document, inliner=self.inliner)
            self._check_references()
            if kind != "module":
                self._check_transitions()
        return Parsed(self.document, self.complaints)

    def complain(self, message: str, line: int, spot: Spot | None = None) -> None:
        line = min(max(line, 0), len(self.lines) - 1)
        self.complaints.append(Complaint(message, line, spot or self.inliner.spot))
        if len(self.complaints) == MAX_COMPLAINTS:
            raise _Enough

    def _observe(self, message: nodes.system_message) -> None:
        self.spend(_STEPS_PER_MESSAGE)
        if message["level"] >= utils.Reporter.WARNING_LEVEL:
            self.complain(message[0].astext(), (message.get("line") or 1) - 1)

    def _directive(self, name: str, *context: Any) -> Any:
        if name.lower() in FROM_DOCUTILS:
            return _standard_directive(name, *context)
        if correction("directive", name, self.options) is not None:
            self.complain(
                f'Unknown directive type "{name}".', (self.document.current_line or 1) - 1
            )
        return _stand_in(SHAPES.get(name.lower().removeprefix("py:"), OPAQUE)), []

    def _check_references(self) -> None:
        """What docutils' transforms would say, without their expansion of substitutions."""
        document = self.document
        anonymous_targets = [
            each for each in document.findall(nodes.target) if each.get("anonymous")
        ]
        numbered = len(document.autofootnotes)
        for node, line, spot in self.references:
            name = node.get("refname", "")
            if isinstance(node.parent, nodes.field_name) or isinstance(
                node, nodes.citation_reference
            ):
                continue  # Sphinx keeps only a field name's text, and citations are global
            if isinstance(node, nodes.substitution_reference):
                if name.lower() not in {*document.substitution_names, *_SPHINX_SUBSTITUTIONS}:
                    self.complain(f'Undefined substitution referenced: "{name}".', line, spot)
            elif node.get("anonymous"):
                if anonymous_targets:
                    anonymous_targets.pop(0)
                else:
                    self.complain("Anonymous hyperlink mismatch.", line, spot)
            elif name and name not in document.nameids and not (name.isdigit() and numbered):
                self.complain(f'Unknown target name: "{name}".', line, spot)
        for target in anonymous_targets[:1]:
            self.complain("Anonymous link target is not referenced.", (target.line or 1) - 1)
        for footnote in document.footnotes:
            for name in set(footnote["names"]).difference(document.footnote_refs):
                self.complain(f"Footnote [{name}] is not referenced.", (footnote.line or 1) - 1)

    def _check_transitions(self) -> None:
        for rule in self.document.findall(nodes.transition):
            if not isinstance(rule.parent, nodes.section):
                self.complain("Transition must be child of a section.", (rule.line or 1) - 1)


def parse(lines: list[str], kind: Kind, options: DocstringOptions) -> Parsed:
    return _Reader([*lines, ""], options).read(kind)
