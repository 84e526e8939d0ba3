"""Looking into zip archives without being flooded by them."""

import io
import zipfile

from hebblab.plugin import File, limits

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")


def first_name(file: File) -> bytes:
    """The name of an archive's first member, or nothing if this is no archive."""
    length = int.from_bytes(file.content[26:28], "little")
    return file.content[30 : 30 + length] if file.content.startswith(SIGNATURES) else b""


def opened(file: File) -> zipfile.ZipFile:
    """`zipfile` never unpacks more than a member's stated size, so the sizes can be trusted."""
    entries = file.content.count(b"PK\x01\x02")
    limits.check("file", entries, "files in the archive", limits.MEMBERS, "Upload fewer.")
    archive = zipfile.ZipFile(io.BytesIO(file.content))
    check_unpacked(sum(member.file_size for member in archive.infolist()))
    return archive


def check_unpacked(size: int) -> None:
    limits.check("file", size, "bytes, unpacked,", limits.UNPACKED_BYTES, "Upload less at a time.")
