"""The look that all figures share, and rendering a Vega-Lite spec with no browser."""

import textwrap
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

lazy import vl_convert

from hebblab import strict_json
from hebblab.errors import BadInput, choices

Theme = Literal["light", "dark"]

MEDIA_TYPES = {
    "json": "application/json",
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
}

# Okabe and Ito's colours stay distinct under colour blindness. The rest extend them.
COLOURS = [
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#b8a900"),
    *("#332288", "#882255", "#117733", "#999933", "#aa4499", "#44aa99", "#661100", "#888888"),
    *("#6699cc", "#cc6677", "#004488", "#997700"),
]
_ON_DARK = [
    *("#3d9be0", "#e69f00", "#1fb88b", "#ee7733", "#cc79a7", "#9ad5f7", "#ffffff", "#f0e442"),
    *("#8f83e8", "#d9578f", "#4fae62", "#bbbb55", "#d47fc6", "#66ccbb", "#c9705a", "#999999"),
    *("#88b4e0", "#ee99aa", "#5f86c9", "#c4a233"),
]
_GLOW = ["#2a2d34", "#2f7fb8", "#bfe6ff"]
_THEMES = {
    "light": ("#ffffff", "#1c1f24", "#555b63", "#e8e8e8", "#f0f0f0", COLOURS),
    "dark": ("#16181d", "#e8eaed", "#a8aeb7", "#2e323a", "#2a2d34", _ON_DARK),
}


WHOLE_TICKS = {"format": ",d", "tickMinStep": 1, "labelExpr": "datum.value % 1 ? '' : datum.label"}
"""For an axis of epochs or counts. On a short one, Vega would also label the halves."""


def config(theme: Theme = "light") -> dict[str, Any]:
    """Every colour of a figure is here, so that a page changes its theme by swapping this."""
    if theme not in _THEMES:
        raise BadInput("theme", f"there is no {theme!r}. {choices(theme, _THEMES)}")
    paper, ink, soft, grid, blank, colours = _THEMES[theme]
    words = {"labelFontSize": 12, "labelColor": ink, "titleColor": ink}
    guide = words | {"titleFontSize": 12, "labelLimit": 420, "titleLimit": 420}
    return {
        "font": "sans-serif",
        "background": paper,
        "padding": 12,
        "view": {"stroke": None},
        "range": {
            "category": colours,
            "ramp": [blank, ink],
            "heatmap": [blank, "#6bb5e0", "#08457e"] if theme == "light" else _GLOW,
            "diverging": [colours[3], blank, colours[0]],
        },
        "title": {"anchor": "start", "fontSize": 15, "offset": 12, "subtitleLineHeight": 15}
        | {"color": ink, "subtitleColor": soft},
        "axis": guide | {"gridColor": grid, "domainColor": soft, "tickColor": soft},
        "legend": guide | {"symbolOpacity": 1, "symbolBaseFillColor": soft},
        "header": words,
        "mark": {"color": colours[0]},
        "point": {"size": 70, "opacity": 1},
        "rule": {"strokeWidth": 2, "color": ink},
        "text": {"color": ink, "fontSize": 11},
        "style": {
            "ink": {"color": ink},
            "faint": {"color": soft},
            "solid": {"color": ink, "stroke": paper, "strokeWidth": 0.8},
            "outlined": {"stroke": ink, "strokeWidth": 1.2},
            "tile": {"stroke": paper, "strokeWidth": 1},
            "blank": {"color": blank, "fill": blank, "stroke": paper, "strokeWidth": 1},
        },
    }


def whole(
    title: str, subtitle: str, chart: Mapping[str, Any], theme: Theme = "light"
) -> dict[str, Any]:
    """A chart with its heading and the shared look."""
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        **chart,
        "title": {"text": title, "subtitle": textwrap.wrap(subtitle, 88)},
        "config": config(theme),
    }


def figure(
    title: str, subtitle: str, rows: Sequence[Mapping[str, Any]], chart: Mapping[str, Any]
) -> dict[str, Any]:
    """A whole spec, with its data inside it."""
    return whole(title, subtitle, {"data": {"values": rows}, **chart})


class Drawn(dict[str, Any]):
    """A Vega-Lite spec that shows itself in a notebook, and can be saved."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write an `.svg`, `.png`, `.pdf` or `.json` file."""
        file = Path(path)
        file.write_bytes(rendered(self, kind_of(file.name, "path")))

    def _repr_svg_(self) -> str:
        return rendered(self, "svg").decode()

    def __repr__(self) -> str:
        return f"<Figure: {self['title']['text']}>"


def kind_of(file: str, field: str) -> str:
    """Which of the `MEDIA_TYPES` a file's name asks for."""
    if (kind := file.rpartition(".")[2].lower()) not in MEDIA_TYPES:
        raise BadInput(field, f"{file[:100]!r} must end in .svg, .png, .pdf or .json.")
    return kind


def rendered(spec: Mapping[str, Any], kind: str) -> bytes:
    """The figure as a file of one of the `MEDIA_TYPES`. It loads nothing from outside."""
    if kind == "json":
        return strict_json.dumps(spec)
    if still := spec.get("usermeta", {}).get("still"):  # it stands in for an animation
        spec = {key: spec[key] for key in ("$schema", "title", "config", "data")} | still
    text = strict_json.dumps(spec)
    if kind == "svg":
        return vl_convert.vegalite_to_svg(text.decode(), allowed_base_urls=[]).encode()
    if kind == "png":
        return vl_convert.vegalite_to_png(text.decode(), scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(text.decode(), allowed_base_urls=[])
