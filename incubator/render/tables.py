"""Tables for a notebook."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    lines = [f"<caption>{escape(caption)}</caption>"] * bool(caption) + [line("th", headings)]
    return "\n".join(["<table>", *lines, *(line("td", row) for row in rows), "</table>"])
