"""The family TOY: rules that do on demand what the engine must cope with, however rare or wrong."""

import os
import signal
import time
from itertools import pairwise
from pathlib import Path

from cylint.engine.selection import selected_rules
from cylint.findings import Edit, Finding, Fix, Related, Span
from cylint.rules import registry
from cylint.syntax import nodes

SAFE = {
    "bad": "good",
    "worse": "bad",
    "terse": "first\nsecond",
    "greek": "\N{GREEK SMALL LETTER ALPHA}",
    "wreck": "(",
    "flip": "flop",
    "flop": "flip",
}


def replaced(name: nodes.Name, ctx):
    """A name has a better one."""
    span = ctx.span(name)
    if name.id in SAFE:
        fix = Fix("rename it", (Edit(span, SAFE[name.id]),), True)
        yield Finding(span, f"`{name.id}` is poor", "choose another", fix=fix)
    elif name.id == "needy":
        edits = Edit(Span(span.path, 0, 0), "import needs\n"), Edit(span, "needs.met")
        yield Finding(span, "`needy` needs an import", fix=Fix("import it", edits, True))
    elif name.id == "paired":
        other = Span(span.path.with_suffix(".pxd"), 0, 0)
        fix = Fix("declare it", (Edit(other, "# declared\n"), Edit(span, "done")), True)
        yield Finding(span, "`paired` is undeclared", related=(Related(other, "here"),), fix=fix)


def risky(name: nodes.Name, ctx):
    """A name has a better one, probably."""
    if name.id == "risky":
        fix = Fix("rename it", (Edit(ctx.span(name), "tame"),), False)
        yield Finding(ctx.span(name), "`risky` is risky", fix=fix)


def quoted(call: nodes.Call, ctx):
    """`say(...)` is quoted, and `lacks(...)` is itemised."""
    text = ctx.text(call)
    if text.startswith("say("):
        yield Finding(ctx.span(call), f"says {text}", related=(Related(ctx.span(call), text),))
    elif text.startswith("lacks("):
        items = tuple(text[6:-1].split(", "))
        yield Finding(ctx.span(call), f"lacks {', '.join(items)}", items=items)


def misbehaves(name: nodes.Name, ctx):
    """The rule itself goes wrong, or the world changes under it."""
    match name.id:
        case "throw":
            raise RuntimeError("thrown on purpose")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "stall":
            Path("stalled").write_text(str(os.getpid()))
            time.sleep(60)
        case "meddle":
            ctx.source.path.write_text("saved_by_editor = 1\n")
    return ()


def picky(name: nodes.Name, ctx):
    """An opt-in rule."""
    if name.id == "picky":
        yield Finding(ctx.span(name), "`picky` is a matter of taste")


def twice(function: nodes.FunctionDef, ctx):
    """A function says `once` twice, or says `opened` and never `closed`."""
    names = {}
    for name in sorted(ctx.index.by_kind.get(nodes.Name, ()), key=lambda name: name.at):
        names.setdefault(name.id, []).append(ctx.span(name))
    for first, second in pairwise(names.get("once", ())):
        yield Finding(second, "said twice", related=(Related(first, "first said here"),))
    if "opened" in names and "closed" not in names:
        yield Finding(names["opened"][0], "never closed")


def install():
    registry.FAMILIES["TOY"] = "rules for testing the engine"
    for number, check in enumerate((replaced, risky, quoted, misbehaves, picky, twice), 1):
        registry.rule(f"TOY00{number}", opt_in=check is picky)(check)
    selected_rules.cache_clear()


def uninstall():
    for rule in registry.rules_of("TOY"):
        del registry._rules[rule.code]
    del registry.FAMILIES["TOY"]
    selected_rules.cache_clear()
