"""The look that all figures share, and rendering a Vega-Lite spec with no browser."""

from collections.abc import Mapping, Sequence
from typing import Any

from hebblab import strict_json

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
_CONFIG = {
    "font": "sans-serif",
    "padding": 12,
    "view": {"stroke": None},
    "range": {"category": COLOURS},
    "title": {"anchor": "start", "fontSize": 15, "subtitleColor": "#555", "offset": 12},
    "axis": {"gridColor": "#e8e8e8", "labelFontSize": 12, "titleFontSize": 12, "labelLimit": 420},
    "legend": {"labelFontSize": 12, "labelLimit": 420, "symbolOpacity": 1},
    "header": {"labelFontSize": 12},
    "point": {"size": 70, "opacity": 1, "color": COLOURS[0]},
    "rule": {"strokeWidth": 2, "color": COLOURS[0]},
}


def figure(
    title: str, subtitle: str, rows: Sequence[Mapping[str, Any]], chart: Mapping[str, Any]
) -> dict[str, Any]:
    """A whole spec, with its data inside it."""
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "title": {"text": title, "subtitle": subtitle},
        "data": {"values": rows},
        **chart,
        "config": _CONFIG,
    }


def rendered(spec: Mapping[str, Any], kind: str) -> bytes:
    """The figure as a file of one of the `MEDIA_TYPES`. It loads nothing from outside."""
    text = strict_json.dumps(spec)
    if kind == "json":
        return text
    import vl_convert

    if kind == "svg":
        return vl_convert.vegalite_to_svg(text.decode(), allowed_base_urls=[]).encode()
    if kind == "png":
        return vl_convert.vegalite_to_png(text.decode(), scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(text.decode(), allowed_base_urls=[])
