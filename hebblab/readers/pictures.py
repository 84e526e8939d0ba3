"""Pictures, as rows of pixels from 0 for black to 1 for white."""

import io
import re
from collections.abc import Callable, Sequence

import numpy as np
lazy from PIL import Image, ImageOps

from hebblab.plugin import (
    BadInput,
    ColumnType,
    Declared,
    File,
    Reader,
    ReadOptions,
    Table,
    TooLarge,
    limits,
)

SUFFIXES = ("png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "pbm", "pgm", "ppm")
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
_KEPT_PIXELS, _SIDE = 64 * 64, 32


class Picture(Reader):
    name = "picture"
    signatures = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
    suffixes = SUFFIXES
    options = ("size", "colour")

    def read(self, file: File) -> Table:
        return table([(file.name, lambda: file.content)], file.options)


def table(items: Sequence[tuple[str, Callable[[], bytes]]], options: ReadOptions) -> Table:
    """A row for each picture, given its name and a way to get its bytes."""
    notices = []
    if options.size:
        height, width = map(int, re.findall(r"\d+", options.size))
    else:
        sizes = {_opened(name, content()).size for name, content in items}
        width, height = min(sizes)
        if len(sizes) > 1 or width * height > _KEPT_PIXELS:
            width = height = _SIDE
            notices.append(f"Scaled the pictures to {_SIDE}x{_SIDE}. For another, state `size`.")
    limits.check_table(len(items), height * width)
    pixels = np.empty((len(items), height, width, 3), np.uint8)
    for at, (name, content) in enumerate(items):
        picture = _opened(name, content())
        pixels[at] = np.asarray(_scaled(name, picture, (width, height), options.colour))
    colour = options.colour
    if colour is None and (colour := bool((pixels[..., 1:] != pixels[..., :1]).any())):
        notices.append("Kept red, green and blue. For shades of grey, state `colour=false`.")
    channels = ("_red", "_green", "_blue") if colour else ("",)
    names = [f"r{r + 1}c{c + 1}{k}" for r in range(height) for c in range(width) for k in channels]
    limits.check_table(len(items), len(names))
    columns = pixels[..., : len(channels)].reshape(len(items), -1).T.copy()
    declared = Declared(
        scale="none",
        image=[height, width, 3] if colour else [height, width],
        reading={"size": f"{height}x{width}", "colour": colour},
    )
    types: dict[str, ColumnType] = dict.fromkeys(names, "number")
    return Table([c / 255 for c in columns], names, types, declared=declared, notices=notices)


def _opened(name: str, content: bytes) -> Image.Image:
    """Only its header is read."""
    try:
        picture = Image.open(io.BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise TooLarge("file", f"{name} has over {limits.PIXELS:,} pixels. Shrink it.") from None
    except OSError, ValueError:
        raise BadInput("file", f"{name} is not a picture that can be read. Remove it.") from None
    pixels = picture.width * picture.height
    limits.check("file", pixels, f"pixels in {name}", limits.PIXELS, "Shrink it.")
    return picture


def _scaled(
    name: str, picture: Image.Image, size: tuple[int, int], colour: bool | None
) -> Image.Image:
    try:
        picture.draft(None, (max(size), max(size)))
        picture = ImageOps.exif_transpose(picture)
    except (OSError, ValueError, SyntaxError) as error:
        raise BadInput("file", f"{name} is damaged ({error}). Remove it.") from None
    if picture.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits, not scale them.
        values = np.asarray(picture) / (1 if picture.mode == "F" else 65535)
        if not 0 <= values.min() <= values.max() <= 1:
            raise BadInput("file", f"{name} has no fixed black and white. Save it as PNG.")
        picture = Image.fromarray(np.round(255 * values).astype(np.uint8))
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    picture = picture.convert("L" if colour is False else "RGB")
    return picture.resize(size, Image.Resampling.BOX).convert("RGB")
