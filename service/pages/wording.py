"""How templates write numbers, times, settings and prose."""

import json
import math
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from hebblab.studies.records import brief

# It makes no links, pictures or HTML, and leaves the stars and underscores of equations alone.
_MARKDOWN = MarkdownIt("zero").enable(["backticks", "code", "list"])


_QUOTED_OR_CODE = re.compile(r"""((?<!\w)'[^']*'|(?<!\w)"[^"]*"|`[^`]+`)""")


def prose(text: str) -> Markup:
    """A docstring's paragraphs, with its indented equations."""
    return Markup(_MARKDOWN.render(text).replace("<pre>", '<pre tabindex="0">'))


def opening(text: str) -> tuple[str, str]:
    """A docstring as far as its first equations, or else its first paragraphs; and the rest."""
    parts = text.split("\n\n")
    end = next((at for at, part in enumerate(parts[:4]) if part.startswith("    ")), 1) + 1
    while parts[end:] and parts[end].startswith("    "):
        end += 1
    return "\n\n".join(parts[:end]), "\n\n".join(parts[end:])


def inline(text: str) -> Markup:
    """A message with its `code`. What it quotes is a user's, and keeps any backticks."""
    parts = _QUOTED_OR_CODE.split(str(text))
    return Markup().join(
        Markup("<code>{}</code>").format(part[1:-1]) if at % 2 and part[0] == "`" else part
        for at, part in enumerate(parts)
    )


def sentence(text: str) -> Markup:
    return inline(text[:1].upper() + text[1:])


def number(value: Any) -> str:
    if value is None:
        return "–"
    value = float(value)
    if not math.isfinite(value):
        return "not a number" if math.isnan(value) else "−∞" if value < 0 else "∞"
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}").replace("-", "−")


def score(value: Any, name: str) -> str:
    share = name.endswith("accuracy") and isinstance(value, int | float)
    return f"{value:.1%}".replace(".0%", "%") if share else number(value)


def label(name: str) -> str:
    """A setting's or a score's name, for reading."""
    words = name.removeprefix("params.").removeprefix("data.").replace(".", " ").split("_")
    return " ".join({"mse": "MSE", "r2": "R²"}.get(word, word) for word in words)


def setting(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list) and len(text := json.dumps(value, ensure_ascii=False)) <= 60:
        return text
    return "–" if value is None else brief(value)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    for size, unit in ((3600, "h"), (60, "min"), (1, "s")):
        if seconds >= size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{max(1, round(1000 * seconds))} ms"


def ago(moment: datetime | float) -> Markup:
    """Recent times are relative, and so need no time zone."""
    then = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    minutes = int(time.time() - then.timestamp()) // 60
    if minutes < 60:
        text = f"{minutes} min ago" if minutes > 0 else "just now"
    else:
        text = f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{then.day} {then:%b %Y}"
    tag = Markup('<time datetime="{}" title="{}">{}</time>')
    return tag.format(then.isoformat(timespec="seconds"), f"{then:%Y-%m-%d %H:%M} UTC", text)


FILTERS: list[Callable[..., Any]] = [
    *(prose, opening, inline, sentence, number, score, label, setting, counted, duration, ago)
]
