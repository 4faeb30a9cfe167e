"""Formatting of counts, lists and untrusted text for messages."""

from collections.abc import Iterable


def escape_control_characters(text: str) -> str:
    """Return `text` on one line, with every character that a terminal would interpret escaped."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in text)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Iterable[str], max_count: int = 8) -> str:
    items = list(items)
    return ", ".join(items[:max_count]) + (f" and {len(items) - max_count} more" if len(items) > max_count else "")
