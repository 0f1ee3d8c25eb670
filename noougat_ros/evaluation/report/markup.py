"""Elements whose text and attributes are escaped unless they are elements themselves."""

from collections.abc import Mapping
from html import escape

from noougat_ros.formats.errors import printable


class Markup(str):
    """Text that is HTML already."""


def element(tag: str, *children: object, **attributes: object) -> Markup:
    """An attribute's underscores become hyphens, and a trailing one is dropped: `class_`, `text_anchor`."""
    pairs = "".join(f' {name.rstrip("_").replace("_", "-")}="{_text(value)}"' for name, value in attributes.items())
    inside = "".join(child if isinstance(child, Markup) else _text(child) for child in children)
    return Markup(f"<{tag}{pairs}>" + ("" if tag == "meta" else f"{inside}</{tag}>"))


def key(entries: Mapping[str, str]) -> Markup:
    """A chart's key, from what each style class stands for."""
    return element("p", *(element("span", text, class_=style) for style, text in entries.items()), class_="key")


def _text(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else escape(printable(str(value)))
