"""Opens gzip, zip and tar by their content, as streams. An entry's path is only a label and never touches the disk."""

import gzip
import io
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

from trajectories.formats.parts.format import BadLog
from trajectories.reading import limits
from trajectories.reading.results import Problem
from trajectories.reading.sources import SourceFile

HEAD_BYTES = 64 * 1024

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
# What zipfile raises for an unsupported feature, a damaged name or an impossible offset.
ZIP_DAMAGE = (RuntimeError, ValueError, OverflowError)
DAMAGED = "The file is damaged or cut off."


class UploadTooLarge(Exception):
    """A limit on the whole upload was passed, so nothing more is read."""


@dataclass(frozen=True)
class Entry:
    """A plain file. Its stream can be read once, and only until the next entry is asked for."""

    name: str
    head: bytes
    stream: io.BufferedIOBase


class Unpacker:
    def __init__(self) -> None:
        self.current_name = ""
        self._entries = 0
        self._bytes_by_depth = [0] * (limits.MAX_ARCHIVE_DEPTH + 1)

    def entries(self, files: Sequence[SourceFile]) -> Iterator[Entry | Problem]:
        for file in sorted(files, key=lambda file: _tidy_path(file.name)):
            try:
                with file.open() as stream:
                    yield from self._unpack(file.name, stream, depth=0)
            except OSError as error:
                yield Problem(file.name, "", f"The file cannot be opened: {error.strerror or 'it is unreadable'}.")

    def count_bytes(self, size: int, depth: int) -> None:
        self._bytes_by_depth[depth] += size
        _check_size(self._bytes_by_depth[depth])

    def _count_entry(self) -> None:
        self._entries += 1
        _check_entries(self._entries)

    def _unpack(self, name: str, source: IO[bytes], depth: int) -> Iterator[Entry | Problem]:
        self.current_name = name
        try:
            if depth > limits.MAX_ARCHIVE_DEPTH:
                raise BadLog(f"Archives are nested more than {limits.MAX_ARCHIVE_DEPTH} deep.")
            metered = _Metered(source, self, depth)
            stream = io.BufferedReader(metered, HEAD_BYTES)
            if metered.head.startswith(b"\x1f\x8b"):
                yield from self._unpack(name, gzip.GzipFile(fileobj=stream), depth + 1)  # type: ignore[arg-type]
            elif metered.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from self._unzip(name, _in_memory(stream) if depth else source, depth + 1)
            elif metered.head[257:263] in (b"ustar\0", b"ustar "):
                yield from self._untar(name, stream, depth + 1)
            else:
                yield Entry(name, metered.head, stream)
        except BadLog as error:
            yield Problem(name, "", str(error))
        except (*DAMAGE, *ZIP_DAMAGE):
            yield Problem(name, "", DAMAGED)

    def _unzip(self, name: str, stream: IO[bytes], depth: int) -> Iterator[Entry | Problem]:
        with zipfile.ZipFile(_BoundedReads(stream)) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            _check_entries(len(members))
            _check_size(sum(member.file_size for member in members))
            if "xl/workbook.xml" in archive.namelist():
                raise BadLog("This is an Excel workbook. Save the sheet of messages as CSV UTF-8 and upload that.")
            for member in sorted(members, key=lambda member: _tidy_path(member.filename)):
                self._count_entry()
                path = f"{name}/{_tidy_path(member.filename)}"
                if member.flag_bits & 1:
                    raise BadLog("The archive is protected by a password.")
                # zipfile unpacks its other methods without a bound on memory.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise BadLog("The archive uses an unusual compression method. Zip it again with Deflate.")
                try:
                    with archive.open(member) as content:
                        yield from self._unpack(path, content, depth)
                except (*DAMAGE, *ZIP_DAMAGE):
                    yield Problem(path, "", DAMAGED)

    def _untar(self, name: str, stream: IO[bytes], depth: int) -> Iterator[Entry | Problem]:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_BoundedTarInfo, errors="replace") as archive:
            for member in archive:
                self._count_entry()
                _check_size(member.size)
                if member.isfile() and (content := archive.extractfile(member)):
                    yield from self._unpack(f"{name}/{_tidy_path(member.name)}", content, depth)


class _Metered(io.RawIOBase):
    """Shows a stream's first bytes without seeking, which would unpack it again, and counts what is read."""

    def __init__(self, source: IO[bytes], unpacker: Unpacker, depth: int) -> None:
        self._source, self._unpacker, self._depth = source, unpacker, depth
        self._failed = False
        self.head = b""
        while len(self.head) < HEAD_BYTES and (more := self._read(HEAD_BYTES - len(self.head))):
            self.head += more
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread[: len(buffer)] or self._read(len(buffer))
        self._unread = self._unread[len(data) :]
        if self._failed and not data:
            raise BadLog(DAMAGED)
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        try:
            # `read` would throw away what it had unpacked before it met the damage.
            data = b"" if self._failed else getattr(self._source, "read1", self._source.read)(size)
        except DAMAGE:
            self._failed, data = True, b""
        self._unpacker.count_bytes(len(data), self._depth)
        return data


class _BoundedReads:
    """zipfile reads an archive's whole directory in one call, before its entries can be counted."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1) -> bytes:
        if size > limits.MAX_ZIP_DIRECTORY_BYTES:
            raise UploadTooLarge("The archive lists too many entries.")
        return self._stream.read(size)


class _BoundedTarInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile's hook for subclasses. It reads long names and extended headers into memory whole.
        if not self.isfile() and self.size > limits.MAX_TAR_HEADER_BYTES:
            raise BadLog(DAMAGED)
        return super()._proc_member(archive)  # type: ignore[misc]


def _tidy_path(path: str) -> str:
    return posixpath.normpath("/" + path.replace("\\", "/").replace("\0", "")).lstrip("/")


def _in_memory(stream: IO[bytes]) -> IO[bytes]:
    content = stream.read(limits.MAX_INNER_ZIP_BYTES + 1)
    if len(content) > limits.MAX_INNER_ZIP_BYTES:
        size = limits.in_megabytes(limits.MAX_INNER_ZIP_BYTES)
        raise BadLog(f"A zip inside another archive may be {size} at most. Upload it by itself.")
    return io.BytesIO(content)


def _check_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise UploadTooLarge(f"The upload unpacks to more than {limits.in_megabytes(limits.MAX_UNPACKED_BYTES)}.")


def _check_entries(count: int) -> None:
    if count > limits.MAX_ENTRIES:
        raise UploadTooLarge(f"The upload's archives hold more than {limits.MAX_ENTRIES:,} entries.")
