"""Reads the memory regions and output sections of a GNU ld map file."""

import json
import re
from dataclasses import dataclass

from nam_prof.errors import Error

MAX_MAP_BYTES = 256 << 20
MAX_REGIONS = 256

_HEX = r"0x([0-9a-fA-F]{1,16})\b"
# Headings are translated, but the table of regions always ends with this row.
_LAST_REGION = re.compile(r"^\*default\*[ \t]+0x", re.MULTILINE)
_REGION = re.compile(rf"(\S+)[ \t]+{_HEX}[ \t]+{_HEX}")
# A long name has the line to itself.
_SECTION = re.compile(rf"^(\S++)\r?\n?[ \t]++{_HEX}[ \t]++{_HEX}", re.MULTILINE)


@dataclass(frozen=True)
class Region:
    name: str
    address: int
    size_bytes: int


@dataclass(frozen=True)
class LinkerMap:
    regions: tuple[Region, ...]
    sections: frozenset[tuple[str, int, int]]  # name, address, size


def parse_linker_map(data: bytes) -> LinkerMap:
    if len(data) > MAX_MAP_BYTES:
        raise Error(f"the file is over {MAX_MAP_BYTES >> 20} MiB. Check that it is a linker map.")
    text = data.decode(json.detect_encoding(data), "replace")
    table_end = _LAST_REGION.search(text)
    if table_end is None:
        raise Error(
            "the file has no table of memory regions. "
            "Pass the map that GNU ld writes with -Wl,-Map=FILE; LLD's has none."
        )
    sections = frozenset(
        (match[1], int(match[2], 16), int(match[3], 16))
        for match in _SECTION.finditer(text, table_end.end())
    )
    return LinkerMap(_regions(text[: table_end.start()]), sections)


def _regions(text: str) -> tuple[Region, ...]:
    """The rows that `text` ends with."""
    regions: list[Region] = []
    for line in reversed(text.rsplit("\n", MAX_REGIONS + 2)[:-1]):
        row = _REGION.match(line)
        if row is None:
            break
        regions.insert(0, Region(row[1], int(row[2], 16), int(row[3], 16)))
    if not regions:
        raise Error("the linker script declares no MEMORY regions. Add them, or leave out the map.")
    if len(regions) > MAX_REGIONS:
        raise Error(f"the file has over {MAX_REGIONS} regions. Check that it is a linker map.")
    return tuple(regions)
