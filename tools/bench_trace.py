"""How fast SWO bytes decode, against pyocd's parser on the same bytes in the same run."""

import random
import time
from collections.abc import Callable

import numpy as np
from pyocd.trace.events import TraceEvent, TraceITMEvent
from pyocd.trace.swo import SWOParser

from nam_prof.wire.trace import TraceDecoder

PATTERN_PACKETS = 100_000
REPEATS_FOR_OURS = 20  # so that both sides run for about as long
ROUNDS = 5
READ_BYTES = 1 << 20


def sample_trace() -> bytes:
    """Mostly words on port 1, among PC samples, text and timestamps."""
    rng = random.Random(0)
    packets = []
    for kind in rng.choices(("word", "pc", "text", "timestamp"), (14, 3, 1, 2), k=PATTERN_PACKETS):
        header, size = {"word": (0x0B, 4), "pc": (0x17, 4), "text": (0x01, 1)}.get(kind, (0, 0))
        timestamp = bytes([0xC0, rng.randrange(0x80, 0x100), rng.randrange(0x80)])
        packets.append(bytes([header]) + rng.randbytes(size) if size else timestamp)
    return b"".join(packets)


def in_tpiu_frames(trace: bytes) -> bytes:
    """Each frame names source 1, and then carries 14 bytes."""
    rows = np.frombuffer(trace + bytes(-len(trace) % 14), np.uint8).reshape(-1, 14)
    frames = np.pad(rows, ((0, 0), (1, 1)))
    frames[:, 15:] = np.packbits(frames[:, ::2] & 1, axis=1, bitorder="little")
    frames[:, ::2] &= 0xFE
    frames[:, 0] = 0x03
    return frames.tobytes()


def ours(data: bytes) -> int:
    decoder = TraceDecoder()
    reads = (data[at : at + READ_BYTES] for at in range(0, len(data), READ_BYTES))
    return sum(len(decoder.feed(read).stream) for read in reads) + len(decoder.finish().stream)


def pyocds(data: bytes) -> int:
    class Sink:
        stream_bytes = 0

        def receive(self, event: TraceEvent) -> None:
            if isinstance(event, TraceITMEvent) and event.port == 1:
                self.stream_bytes += event.width

    sink = Sink()
    # The parser keeps its events until a timestamp comes.
    SWOParser(None, sink).parse(data + b"\x10")
    return sink.stream_bytes


def figures() -> list[tuple[str, str, str]]:
    trace = sample_trace()
    expected = pyocds(trace)
    cases: list[tuple[Callable[[bytes], int], bytes, int]] = [
        (pyocds, trace, 1),
        (ours, trace * REPEATS_FOR_OURS, REPEATS_FOR_OURS),
        (ours, in_tpiu_frames(trace * REPEATS_FOR_OURS), REPEATS_FOR_OURS),
    ]
    rates = [0.0] * len(cases)
    for _ in range(ROUNDS):
        for i, (decode, data, repeats) in enumerate(cases):
            start = time.process_time()
            if decode(data) != expected * repeats:
                raise AssertionError("the decoders disagree")
            rates[i] = max(rates[i], len(data) / 1e6 / (time.process_time() - start))
    peer, bare, framed = rates

    def against(rate: float) -> str:
        return f"{rate / peer:.0f} times ({rate:.0f} MB/s against {peer:.1f})"

    return [
        ("Decoding ITM, against pyocd's SWOParser", against(bare), "20 times"),
        ("The same in TPIU frames, which pyocd does not read", against(framed), ""),
    ]
