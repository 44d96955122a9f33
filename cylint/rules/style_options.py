"""The `style` table of the settings, for the opt-in style rules."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

PycodestyleCode = Annotated[str, Meta(pattern=r"^[EW]\d{0,3}$")]


class StyleOptions(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    max_line_length: Annotated[int, Meta(gt=0)] = 88
    pycodestyle_ignore: tuple[PycodestyleCode, ...] = ()
    quotes: Literal["double", "single"] = "double"
