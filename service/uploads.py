"""Taking in an uploaded file, and having it read where a fault costs only that request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from apiflask.fields import UploadFile
from flask import request
from pydantic import ConfigDict

from hebblab.errors import BadInput, TooLarge
from hebblab.plugin import ReadOptions
from hebblab.settings import MB
from hebblab.validation import Input

from .auth import me
from .lab import lab
from .sandboxed import Upload

_BASE_BYTES, _TIMES_FILE = 1500 * MB, 10
"""The memory for reading a file: enough for the largest table, and more for a large file."""


class FileForm(Input, ReadOptions):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    file: UploadFile | None = None


def allow_a_large_file() -> None:
    limit = lab().limits(me()).upload_bytes
    request.max_content_length = limit + 10_000  # for the form's other parts
    if (request.content_length or 0) > request.max_content_length:
        remedy = "Send fewer rows or columns, or ask an admin."
        raise TooLarge("file", f"is past your limit of {limit / MB:,g} MB. {remedy}")


@contextmanager
def scratch(name: str, options: dict[str, Any]) -> Iterator[Upload]:
    """A place on disk for a file and for what is made of it, so that the API holds neither."""
    with TemporaryDirectory(prefix="hebblab-") as folder:
        yield Upload(name, ReadOptions(**options), Path(folder, "file"), Path(folder, "result"))


@contextmanager
def received(form: FileForm) -> Iterator[Upload]:
    if form.file is None:
        raise BadInput("file", "is required. Send it as multipart form data: curl -F file=@my.csv")
    name = PurePosixPath((form.file.filename or "").replace("\\", "/")).name[-200:]
    with scratch("".join(filter(str.isprintable, name)) or "data", form.stated()) as upload:
        form.file.save(upload.file, buffer_size=MB)
        yield upload


def sandboxed[T](function: Callable[..., T], upload: Upload, *arguments: Any) -> T:
    here, memory = lab(), _BASE_BYTES + _TIMES_FILE * upload.file.stat().st_size
    return here.readers.call(
        me().id, function, here.settings.plugins_dir, upload, *arguments, memory_bytes=memory
    )
