"""The `style` table of the settings, for the opt-in style rules."""

from msgspec import Struct


class StyleOptions(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    max_line_length: int = 88
