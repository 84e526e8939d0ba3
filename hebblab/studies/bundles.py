"""Bundles: runs in one zip file, with all that it takes to use them or train them again.

    bundle.json                 the format, hebblab's version, and a study's planned runs
    runs/N/run.json             a run's fields, provenance, resolved spec and confusion matrices
    runs/N/metrics.npz          its metrics for every epoch
    checkpoints/ID.npz          the weights and encoding of a run, or of one that it continues
    datasets/HASH.parquet       each dataset that may be read, named by the hash of its name

Nothing in one is code, and nothing is unpacked to disk.
"""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any

import numpy as np
from pydantic import TypeAdapter

import hebblab
from hebblab import strict_json
from hebblab.data.spec import DataSpec
from hebblab.errors import BadInput, TooLarge
from hebblab.studies.records import Record, Selection
from hebblab.training.checkpoint import npz
from hebblab.training.loop import Metrics

FORMAT = 1
MOST_BYTES = 8 * 10**9
"""Of one member, unpacked."""
_RECORD = TypeAdapter(Record)


def _dataset_member(name: str) -> str:
    return f"datasets/{hashlib.sha256(name.encode()).hexdigest()[:16]}.parquet"


class _Outlet(io.RawIOBase):
    """What has been written since it was last emptied. It cannot seek, so the zip is streamed."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self.pieces.append(bytes(piece))
        return len(piece)

    def emptied(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def bundled(selection: Selection) -> Iterator[bytes]:
    """The bytes of a bundle, a member at a time."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for name, content in _members(selection):
            if content is not None:
                packing = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
                archive.writestr(name, content, packing)
                yield outlet.emptied()
    yield outlet.emptied()


def _members(selection: Selection) -> Iterator[tuple[str, bytes | None]]:
    about = {"format": FORMAT, "hebblab": hebblab.__version__, "planned": selection.planned}
    yield "bundle.json", strict_json.dumps(about, indent=2)
    datasets, checkpoints = set[str](), set[str]()
    numbers = {}
    for number, run in enumerate(selection.records()):
        spec, numbers[run.id] = selection.spec(run.id), number
        more = {"spec": spec, "confusion": selection.confusion(run.id)}
        yield f"runs/{number}/run.json", strict_json.dumps(vars(run) | more)
        checkpoints |= {run.id, spec.get("from_run", run.id)}
        datasets |= {*DataSpec.model_construct(**spec["data"]).datasets().values()}
    for run_id, metrics in selection.metrics(list(numbers)):
        yield f"runs/{numbers[run_id]}/metrics.npz", npz(metrics)
    for run_id in sorted(checkpoints):
        yield f"checkpoints/{run_id}.npz", selection.checkpoint(run_id)
    for name in sorted(datasets):
        yield _dataset_member(name), selection.dataset(name)


class Bundled:
    """The `Selection` in a bundle."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._path = path
        with self._reading():
            self._archive = zipfile.ZipFile(path)
            about = strict_json.loads(self._archive.read("bundle.json"))
            if about["format"] > FORMAT:
                message = f"was made by hebblab {about['hebblab']}. Upgrade hebblab to open it."
                raise BadInput(str(path), message)
            self.planned: dict[str, int] = about["planned"]
            folders = [
                n.removesuffix("run.json")
                for n in self._archive.namelist()
                if n.endswith("/run.json")
            ]
            self._records = [
                _RECORD.validate_json(self._read(f"{f}run.json") or b"") for f in folders
            ]
        self._folders = {run.id: folder for run, folder in zip(self._records, folders, strict=True)}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as error:
            raise BadInput(str(self._path), f"is not a whole bundle ({error}).") from None

    def _read(self, name: str) -> bytes | None:
        if not (member := self._archive.NameToInfo.get(name)):
            return None
        if member.file_size > min(MOST_BYTES, 1000 * member.compress_size + 1000):
            raise TooLarge(str(self._path), f"its {name} is too large to unpack.")
        with self._reading():
            return self._archive.read(member)

    def records(self) -> Iterator[Record]:
        return iter(self._records)

    def metrics(self, run_ids: Sequence[str]) -> Iterator[tuple[str, Metrics]]:
        for run_id in run_ids:
            if stored := self._read(f"{self._folders[run_id]}metrics.npz"):
                with self._reading():
                    metrics = dict(np.load(io.BytesIO(stored), allow_pickle=False))
                yield run_id, metrics

    def spec(self, run_id: str) -> dict[str, Any]:
        return self._field(run_id, "spec")

    def confusion(self, run_id: str) -> dict[str, Any]:
        return self._field(run_id, "confusion")

    def _field(self, run_id: str, name: str) -> dict[str, Any]:
        with self._reading():
            fields = strict_json.loads(self._read(f"{self._folders[run_id]}run.json") or b"")
            return dict(fields[name])

    def checkpoint(self, run_id: str) -> bytes | None:
        return self._read(f"checkpoints/{run_id}.npz")

    def dataset(self, name: str) -> bytes | None:
        return self._read(_dataset_member(name))
