"""A capture file: a short header, then the link's bytes as they came."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from construct import Const, Flag, Int16ul, Int32ul, Int64ul, Padding, Struct

from nam_prof.errors import Error

MAGIC = b"\x89NAMPROF"
VERSION = 1

_HEADER = Struct(
    Const(MAGIC),
    "version" / Int16ul,
    "header_bytes" / Int16ul,
    "stopped" / Flag,
    Padding(3),
    "started" / Int64ul,
    "measured_hz" / Int32ul,
    Padding(4),
)
_HEADER_BYTES: int = _HEADER.sizeof()


@dataclass(frozen=True)
class Ending:
    """What only the host that captured could know. Written last, so a crash leaves defaults."""

    stopped: bool = False  # by the host, so a last frame that is cut off is no damage
    measured_hz: int = 0  # the last run's clock rate, if the host's clock contradicted it


def read_header(stream: BinaryIO, path: Path) -> tuple[Ending | None, bytes]:
    """The header, or None for bytes that another tool saved; and the bytes read past it."""
    data = stream.read(_HEADER_BYTES)
    if not data.startswith(MAGIC):
        return None, data
    if len(data) < _HEADER_BYTES:
        return Ending(), b""
    header = _HEADER.parse(data)
    if header.version > VERSION:
        raise Error(
            f"{path} is a capture of format {header.version}, and this nam-prof reads up to "
            f"{VERSION}. Upgrade nam-prof."
        )
    stream.read(max(header.header_bytes - _HEADER_BYTES, 0))
    return Ending(header.stopped, header.measured_hz), b""


class Writer:
    """Unbuffered, so that a crash loses nothing. An older file stays until bytes arrive."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._started = int(time.time())
        self._is_new = not path.exists()
        with self._explained():
            self._file = path.open("ab", buffering=0)

    def write(self, data: bytes) -> None:
        with self._explained():
            if not self.size:
                self._file.close()
                self._file = self.path.open("wb", buffering=0)
                self._write_all(self._header(Ending()))
            self.size += len(data)
            self._write_all(data)

    def close(self, ending: Ending, size: int | None = None) -> None:
        """Ends the file, after `size` bytes of the stream if that is given."""
        # The bytes are safe already, and a pipe or a full disk may refuse the rest.
        with suppress(OSError), self._file:
            if self.size:
                self._file.seek(0)
                self._write_all(self._header(ending))
                if size is not None:
                    self._file.truncate(_HEADER_BYTES + size)
        if self._is_new and not self.size:
            self.path.unlink(missing_ok=True)

    def _header(self, ending: Ending) -> bytes:
        fields = {"version": VERSION, "header_bytes": _HEADER_BYTES, "started": self._started}
        return bytes(_HEADER.build(fields | vars(ending)))

    def _write_all(self, data: bytes) -> None:
        while data:
            data = data[self._file.write(data) :]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Error(
                f"cannot write {self.path}: {error.strerror}. "
                "Free some space, or give -o another path."
            ) from error
