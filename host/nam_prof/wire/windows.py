"""Puts a run's frames together into whole windows.

A window with a row missing is dropped. Its sums are since boot, so the next has them too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nam_prof.wire import records
from nam_prof.wire.frames import Frames, Offsets
from nam_prof.wire.records import Kind, Rows

_ENTRY_KINDS = (Kind.CATEGORY, Kind.COUNTER, Kind.GAUGE)
_KINDS = (Kind.WINDOW, Kind.HISTOGRAM, *_ENTRY_KINDS)

# No real window has more rows of one kind: ids are 16 bits.
_MOST_WAITING_ROWS = 1 << 16


@dataclass(frozen=True)
class Windows:
    """Whole windows with the same entries. Each table has a line per window, a column per id."""

    heads: Rows
    numbers: NDArray[np.int64]
    ends: Offsets  # where each ended in the stream
    categories: Rows
    counters: Rows
    gauges: Rows
    buckets: Rows
    bucket_windows: Offsets  # which of these windows each bucket is from

    def __len__(self) -> int:
        return len(self.heads)

    def __getitem__(self, part: slice) -> "Windows":
        first, stop, _ = part.indices(len(self))
        buckets = slice(*np.searchsorted(self.bucket_windows, [first, stop]))
        return Windows(
            self.heads[part],
            self.numbers[part],
            self.ends[part],
            self.categories[part],
            self.counters[part],
            self.gauges[part],
            self.buckets[buckets],
            self.bucket_windows[buckets] - first,
        )


class WindowAssembler:
    def __init__(self) -> None:
        self._number = -1
        # The rows of the last window, until it is whole.
        self._waiting = {kind: np.empty(0, records.DTYPES[kind]) for kind in _KINDS}

    def add(self, frames: Frames) -> Iterator[Windows]:
        # Frames of one window form a group; group 0 goes on from the frames before these.
        numbers = np.append(self._number, frames.headers["window"])
        groups = np.cumsum(numbers[1:] != numbers[:-1])
        count = int(groups[-1]) + 1
        group_numbers = np.full(count, self._number)
        group_numbers[groups] = numbers[1:]
        self._number = int(numbers[-1])

        rows, owners, sizes = {}, {}, {}
        ends = np.zeros(count, np.intp)
        for kind in _KINDS:
            new, places = frames.rows(kind)
            rows[kind] = records.join(self._waiting[kind], new)
            owners[kind] = np.append(np.zeros(len(self._waiting[kind]), np.intp), groups[places])
            sizes[kind] = np.bincount(owners[kind], minlength=count)
            found = frames.holding(kind)
            np.maximum.at(ends, groups[found], frames.offset + frames.ends[found])

        entries = np.zeros(count, np.intp)
        entries[owners[Kind.WINDOW]] = rows[Kind.WINDOW]["entries"]
        shape = np.stack([sizes[kind] for kind in _ENTRY_KINDS], axis=1)
        whole = (sizes[Kind.WINDOW] == 1) & (shape.sum(axis=1) == entries)

        for kind in _KINDS:
            waiting = 0 if whole[-1] else min(int(sizes[kind][-1]), _MOST_WAITING_ROWS)
            self._waiting[kind] = rows[kind][len(rows[kind]) - waiting :].copy()
            if sizes[kind][:-1][~whole[:-1]].any():
                rows[kind] = records.select(rows[kind], whole[owners[kind]])
        bucket_owners = owners[Kind.HISTOGRAM]
        bucket_windows = (np.cumsum(whole) - 1)[bucket_owners[whole[bucket_owners]]]
        return _by_shape(rows, shape[whole], group_numbers[whole], ends[whole], bucket_windows)


def _by_shape(
    rows: dict[Kind, Rows],
    shape: Offsets,
    numbers: NDArray[np.int64],
    ends: Offsets,
    bucket_windows: Offsets,
) -> Iterator[Windows]:
    if not len(shape):
        return
    changes = (np.flatnonzero((shape[1:] != shape[:-1]).any(axis=1)) + 1).tolist()
    before = np.cumsum(shape, axis=0) - shape
    for first, stop in zip([0, *changes], [*changes, len(shape)], strict=True):
        categories, counters, gauges = (
            rows[kind][start : start + width * (stop - first)].reshape(stop - first, width)
            for kind, start, width in zip(_ENTRY_KINDS, before[first], shape[first], strict=True)
        )
        buckets = slice(*np.searchsorted(bucket_windows, [first, stop]))
        yield Windows(
            rows[Kind.WINDOW][first:stop],
            numbers[first:stop],
            ends[first:stop],
            categories,
            counters,
            gauges,
            rows[Kind.HISTOGRAM][buckets],
            bucket_windows[buckets] - first,
        )
