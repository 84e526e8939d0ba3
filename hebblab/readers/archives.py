"""Compressed files: one table, or many pictures or sounds labelled by folder or by name."""

import gzip
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from hebblab.plugin import LABEL, BadInput, File, Reader, Table, limits, listing

from . import pictures, sounds, zips

_NOTES = re.compile(r"(?i)(readme|licen[cs]e|index|about)\b.*|.*\.(names|md|pdf|html?)")


class Gzip(Reader):
    name = "gzip"
    signatures = (b"\x1f\x8b",)

    def read(self, file: File) -> Table:
        with gzip.open(io.BytesIO(file.content)) as stream:
            size = 0
            while piece := stream.read(1 << 22):  # Measured first, so that a bomb is never held.
                zips.check_unpacked(size := size + len(piece))
            stream.seek(0)
            return file.read_inner(file.name.removesuffix(".gz"), stream.read(size))


class Zip(Reader):
    name = "zip"
    signatures = zips.SIGNATURES
    options = ("member", *pictures.Picture.options, *sounds.Sound.options)

    def read(self, file: File) -> Table:
        archive = zips.opened(file)
        members = {
            PurePosixPath(member.filename.replace("\\", "/")): member
            for member in archive.infolist()
            if not member.is_dir()
        }
        paths = sorted(path for path in members if not _is_hidden(path))
        if "[Content_Types].xml" in map(str, paths):
            raise BadInput("file", "it is a document, and not a workbook. Save the table as CSV.")
        if wanted := file.options.member:
            chosen = [path for path in paths if _is_within(path, PurePosixPath(wanted))]
            if not chosen:
                raise BadInput("member", f"there is no {wanted!r}. There are {listing(paths)}.")
            paths = chosen
        if any(members[path].flag_bits & 1 for path in paths):
            raise BadInput("file", "it is locked with a password. Zip it again without one.")
        kinds = {
            kind: found
            for kind in (pictures, sounds)
            if (found := [path for path in paths if path.suffix[1:].lower() in kind.SUFFIXES])
        }
        if kinds:
            kind, used = max(kinds.items(), key=lambda pair: len(pair[1]))
            items = [(str(path), partial(archive.read, members[path])) for path in used]
            table = _labelled(kind.table(items, file.options), used)
        else:
            used = [path for path in paths if not _NOTES.fullmatch(path.name)] or paths
            if len(used) != 1:
                raise BadInput(
                    "file",
                    f"the archive holds {listing(used) or 'nothing'}. Zip one table, or pictures, "
                    "or WAV clips; or state the `member` to read.",
                )
            table = file.read_inner(used[0].name, archive.read(members[used[0]]))
        skipped = sorted(set(paths) - set(used))
        notices = [f"Skipped the files {listing(skipped, 5)}."] * bool(skipped)
        return replace(table, notices=[*table.notices, *notices])


def _is_hidden(path: PurePosixPath) -> bool:
    return any(re.match(r"\.[^.]|__MACOSX$|Thumbs\.db$|desktop\.ini$", p) for p in path.parts)


def _is_within(path: PurePosixPath, wanted: PurePosixPath) -> bool:
    """`test` finds both `test/a.png` and `digits/test/7/a.png`."""
    return f"/{wanted}/" in f"/{path}/"


def _labelled(table: Table, paths: list[PurePosixPath]) -> Table:
    """Add the files' names, and whatever their folders and the parts of their names tell."""
    labels: dict[str, Any] = {}
    for depth, name in enumerate(("folder", "upper_folder"), 2):
        folders = [path.parts[-depth] if len(path.parts) >= depth else None for path in paths]
        if len(set(folders)) > 1:
            labels[name] = folders
    parts = [re.findall(r"[^\W\d_]+|\d+", path.stem) for path in paths]
    if len(set(map(len, parts))) > 1:
        parts = [[re.sub(r"[\W\d_]+$", "", path.stem) or None] for path in paths]
    for at, column in enumerate(list(zip(*parts, strict=True))[:10], 1):
        if 1 < len(set(column)) <= limits.CATEGORIES:
            labels[f"name{at}"] = list(column)
    repeated = [name for name, column in labels.items() if len(set(column)) < len(paths)]
    target = "folder" if "folder" in labels else repeated[0] if len(repeated) == 1 else None
    examples = listing(f"{name} ({column[0]!r})" for name, column in labels.items())
    return replace(
        table,
        columns=[[*map(str, paths)], *labels.values(), *table.columns],
        names=["file", *labels, *(table.names or ())],
        types={**table.types, "file": "text", **dict.fromkeys(labels, "category")},
        aside={"file": "an id", **dict.fromkeys(labels, LABEL)},
        declared=replace(table.declared, target=target),
        notices=[*table.notices, *[f"The labels of {paths[0]} are {examples}."] * bool(labels)],
    )
