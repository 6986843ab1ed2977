"""Opens the files that users name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from nam_prof.errors import Error


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """The file's bytes. A failure to open or to read it becomes an `Error`."""
    try:
        with Path(path).open("rb") as stream:
            yield stream
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}. Check the path.") from error
