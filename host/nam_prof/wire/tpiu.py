"""The TPIU's frames, which interleave trace sources (CoreSight Architecture, "Trace Formatter").

A frame is 16 bytes. An even byte with its low bit set names the source of what follows. Any other
even byte is data, and the frame's last byte holds its low bit.
"""

from dataclasses import dataclass

import numpy as np

from nam_prof.wire.itm import Bytes, Mask, Positions

FRAME_BYTES = 16
SYNC = b"\xff\xff\xff\x7f"

# The numbers that debuggers give the sources, and the two that the architecture fixes.
_PADDING, _ITM, _ETM, _TRIGGER = 0x00, 0x01, 0x02, 0x7D
_UNSEEN = 0x80
_IS_STRANGE = ~np.isin(np.arange(_UNSEEN + 1), (_PADDING, _ITM, _ETM, _TRIGGER, _UNSEEN))


def not_sync(raw: Bytes) -> Mask:
    """Which bytes belong to frames, and not to whole or half sync packets."""
    ahead = np.append(np.zeros(3, np.uint8), raw)
    half = np.flatnonzero((raw == SYNC[-1]) & (ahead[2:-1] == SYNC[0]))
    whole = half[(ahead[half] == SYNC[0]) & (ahead[half + 1] == SYNC[0])]
    keep = np.ones(len(raw), np.bool_)
    keep[np.concatenate((half, half - 1, whole - 2, whole - 3))] = False
    return keep


@dataclass(frozen=True)
class Unframed:
    """The ITM's share of some frames."""

    data: bytes
    is_data: Mask  # where those bytes stood in the frames
    source: int  # the one that the next frame continues
    faults: Positions  # of what no formatter is expected to send
    oddities: int  # how often it sent what is allowed but rare
    unclaimed_bytes: int  # before the first name, if their source is not known


def likely_source(frames: Bytes) -> int:
    """Whose bytes come before the first that names a source: the ITM's, if it seems alone."""
    even = frames[::2]
    return _UNSEEN if np.any(even[even & 1 == 1] >> 1 > _ITM) else _ITM


def unframe(frames: Bytes, source: int) -> Unframed:
    """Take apart whole frames, of which the first continues `source`."""
    pairs = frames.view("<u2")
    flags = np.unpackbits(frames[FRAME_BYTES - 1 :: FRAME_BYTES], bitorder="little")
    data = (pairs | flags).astype("<u2", copy=False).view(np.uint8)

    naming = np.flatnonzero(pairs & 1 == 1)
    names_at = 2 * naming
    named = np.append(np.uint8(source), frames[names_at] >> 1)
    # Here the flag says that the next byte still belongs to the source before.
    changes = names_at + 1 + flags[naming]
    sources = np.repeat(named, np.diff(changes, prepend=0, append=len(frames)))

    strange = _IS_STRANGE[sources[::FRAME_BYTES]]
    sources[names_at] = sources[FRAME_BYTES - 1 :: FRAME_BYTES] = _UNSEEN
    faults = (
        names_at[_IS_STRANGE[named[1:]]],
        FRAME_BYTES * np.flatnonzero(strange),
        np.flatnonzero((sources == _PADDING) & (data != 0)),
    )
    # A source is named again, or padding ends, mostly where a frame begins.
    needless = (named[1:] == named[:-1]) | (named[:-1] == _PADDING)
    oddities = int(np.count_nonzero(needless & (names_at % FRAME_BYTES != 0)))
    is_data = sources == _ITM
    return Unframed(
        data=data[is_data].tobytes(),
        is_data=is_data,
        source=int(named[-1]),
        faults=np.concatenate(faults),
        oddities=oddities,
        unclaimed_bytes=int(names_at.min(initial=len(frames))) if source == _UNSEEN else 0,
    )
