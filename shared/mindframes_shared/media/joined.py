"""MPEG streams that were joined end to end, or whose clock jumps for any other reason.

FFmpeg measures and seeks by timestamps, so it takes such a file for one of its parts. Here the parts are
found, and named in a script for its `concat` demuxer, which plays them in a row on one clock.
"""

import heapq
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from av.container import InputContainer

from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.media.packets import demux

MAX_GAP_S = 10  # as in the ffmpeg program; a shorter gap is a dropout, and stays one
MAX_BACK_S = 0.4  # more than frames are ever reordered by
MIN_PART_S = 0.5
OVERHANG_S = 5  # more than a part outlasts its stamps by, as its tracks lead each other
MAX_PARTS = 250  # the script must fit in one argument of the ffmpeg program
OPENING_BYTES = 4096
# For reading stamps alone: without parsers, a packet is what the file holds under one stamp.
SCAN_OPTIONS = {"fflags": "+noparse+nofillin", "merge_pmt_versions": "1"}
PART_OPTIONS = {"protocol_whitelist": "subfile,file"}
SCRIPT_OPTIONS = {
    "protocol_whitelist": "data,subfile,file",
    "format_whitelist": "concat,mpegts,mpeg",
    "safe": "0",
}
_CLOCK_HZ, _WRAP = 90_000, 1 << 33
_PACKET_BYTES = 188
_SORTED_WITHIN = 256  # packets


@dataclass(frozen=True)
class Part:
    url: str
    duration_s: float
    codecs: tuple[str, ...]  # of its picture and sound tracks, in order


class Stamp(NamedTuple):
    at_byte: int
    track: int
    tick: int  # its decode time


@dataclass
class _Run:
    """Stamps with no jump between them."""

    start_byte: int
    first: Stamp
    last: Stamp
    stop_byte: int
    latest: dict[int, int] = field(default_factory=dict)  # the last tick of each track

    def takes(self, stamp: Stamp) -> bool:
        # Tracks lead each other in the file, so a small step back shows only within one.
        is_back = _step_s(self.latest.get(stamp.track, stamp.tick), stamp.tick) < -MAX_BACK_S
        return not is_back and abs(_step_s(self.last.tick, stamp.tick)) <= MAX_GAP_S


def joinable_format(opening: bytes) -> str | None:
    """FFmpeg's name for a transport stream, or for a program stream, such as a DVD's.

    A transport packet starts with "G". Camcorders put 4 bytes before it, and some receivers 16 after.
    """
    if any(opening[at::size].startswith(b"G" * 12) for size in (188, 192, 204) for at in range(size)):
        return "mpegts"
    return "mpeg" if opening.startswith(b"\0\0\1\xba") else None


def read_stamps(container: InputContainer) -> Iterator[Stamp]:
    """Those of the picture and sound tracks, each track's in order."""
    for packet in demux(container, *container.streams.video, *container.streams.audio):
        if (tick := packet.dts) is not None and (at_byte := packet.pos) is not None:
            yield Stamp(at_byte, packet.stream_index, tick)


def find_parts(stamps: Iterable[Stamp], size: int, *, has_tables: bool = True) -> dict[range, float]:
    """The bytes of each part that keeps to one clock, and the seconds from its first stamp to its last.

    A run too short to be a part is damage, a still picture, or the place where one track has
    changed clocks and another has not yet.
    """
    parts: list[_Run] = []
    ticks_between: list[int] = []
    for run in _runs(_in_file_order(_without_strays(stamps)), size):
        if _step_s(run.first.tick, run.last.tick) < MIN_PART_S:
            ticks_between.append(run.first.tick)
            continue
        if parts and not has_tables:  # what lies before its first stamp is the end of the part before
            run.start_byte = run.first.at_byte
        if parts and (parts[-1].takes(run.first) or _are_stills(parts[-1], ticks_between, run)):
            parts[-1].last, parts[-1].latest, parts[-1].stop_byte = run.last, run.latest, run.stop_byte
        else:
            parts.append(run)
        ticks_between = []
    return {
        range(part.start_byte, part.stop_byte): _step_s(part.first.tick, part.last.tick) for part in parts
    }


def _without_strays(stamps: Iterable[Stamp]) -> Iterator[Stamp]:
    """A damaged stamp does not lie between its neighbours, although they follow each other."""
    held: dict[int, tuple[Stamp, Stamp]] = {}
    for after in stamps:
        before, stamp = held.get(after.track, (after, after))
        steps_s = _step_s(before.tick, stamp.tick), _step_s(stamp.tick, after.tick)
        if min(steps_s) < -MAX_BACK_S and 0 <= _step_s(before.tick, after.tick) <= MAX_GAP_S:
            stamp = before
        elif stamp is not after:
            yield stamp
        held[after.track] = stamp, after
    yield from (stamp for _, stamp in held.values())


def _in_file_order(stamps: Iterable[Stamp]) -> Iterator[Stamp]:
    """A stamp comes only once its track goes on. One that a long pause has held up is left out."""
    waiting: list[Stamp] = []
    done = 0
    for stamp in stamps:
        if stamp.at_byte >= done:
            heapq.heappush(waiting, stamp)
        if len(waiting) > _SORTED_WITHIN:
            done = waiting[0].at_byte
            yield heapq.heappop(waiting)
    yield from sorted(waiting)


def _runs(stamps: Iterable[Stamp], size: int) -> Iterator[_Run]:
    run = None
    for stamp in stamps:
        if run is None:
            run = _Run(0, stamp, stamp, size)
        elif not run.takes(stamp):
            run.stop_byte = stamp.at_byte
            yield run
            # The tables that list a part's tracks lie somewhere before its first stamp.
            run = _Run(min(run.last.at_byte + _PACKET_BYTES, stamp.at_byte), stamp, stamp, size)
        run.last, run.latest[stamp.track] = stamp, stamp.tick
    if run:
        yield run


def _are_stills(before: _Run, ticks_between: Sequence[int], after: _Run) -> bool:
    ticks = [before.last.tick, *ticks_between, after.first.tick]
    return bool(ticks_between) and all(_step_s(*pair) > MAX_GAP_S for pair in pairwise(ticks))


def _step_s(tick: int, next_tick: int) -> float:
    """The clock starts again every 26.5 hours, which is no jump."""
    return ((next_tick - tick + _WRAP // 2) % _WRAP - _WRAP // 2) / _CLOCK_HZ


def part_url(url: str, part: range) -> str:
    return f"subfile,,start,{part.start},end,{part.stop},,:{url}"


def script_url(parts: Sequence[Part], name: str) -> str:
    """An address that holds the script itself. With each part's duration stated, FFmpeg can seek."""
    if len(parts) > MAX_PARTS:
        raise LimitError(f"{name} joins more than {MAX_PARTS} recordings; split it first.")
    if re.search("[\r\n]", parts[0].url):  # a script has no way to write one
        raise InputError(f"{name} is joined from parts and has a line break in its path; rename it.")
    script = "ffconcat version 1.0\n"
    for part in parts:
        quoted = part.url.replace("'", "'\\''")
        script += f"file '{quoted}'\nduration {part.duration_s:.6f}\n"
    return f"data:text/plain;base64,{b64encode(os.fsencode(script)).decode()}"
