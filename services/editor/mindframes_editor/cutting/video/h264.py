"""The little of H.264's syntax that joining copied and encoded frames needs (ITU-T H.264, 7.3).

A packet is a row of NAL units, each behind its length (MP4, Matroska) or behind a start code (Annex B).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import and_

from mindframes_shared.media.packets import Packet

SLICE, IDR, SEI, SPS, PPS = 1, 5, 6, 7, 8
START_CODE = b"\0\0\1"
FIRST_EDGE_ID = 3  # encoders number their own sets from 0
_MAX_SPS, _MAX_PPS = 31, 255
_HIGH_PROFILE = 100
_CHROMA_AND_DEPTH = b"\xfd\xf8\xf8\0"  # 4:2:0, 8 bits of luma and of chroma, no extensions


def kind(unit: bytes) -> int:
    return unit[0] & 0x1F


@dataclass(frozen=True)
class Header:
    """How a track frames its units, and the parameter sets that it starts with."""

    length_bytes: int  # 0: start codes
    sets: tuple[bytes, ...]

    @classmethod
    def read(cls, extradata: bytes | None) -> "Header":
        if not extradata or extradata[0] != 1:
            units = cls(0, ()).split(extradata or b"")
            return cls(0, tuple(unit for unit in units if kind(unit) in (SPS, PPS)))
        sets, at = [], 5  # an avcC record: two counted lists, of SPS and of PPS
        for count_mask in (0x1F, 0xFF):
            count, at = int.from_bytes(extradata[at : at + 1]) & count_mask, at + 1
            for _ in range(count):
                end = at + 2 + int.from_bytes(extradata[at : at + 2])
                sets.append(extradata[at + 2 : end])
                at = end
        return cls((int.from_bytes(extradata[4:5]) & 3) + 1, tuple(filter(None, sets)))

    def split(self, packet: bytes) -> Iterator[bytes]:
        if not self.length_bytes:
            yield from filter(None, (unit.rstrip(b"\0") for unit in packet.split(START_CODE)))
            return
        at = 0
        while at < len(packet):
            start = at + self.length_bytes
            at = start + int.from_bytes(packet[at:start])
            if unit := packet[start:at]:
                yield unit

    def join(self, units: Iterable[bytes]) -> bytes:
        if not self.length_bytes:
            return b"".join(b"\0" + START_CODE + unit for unit in units)
        return b"".join(len(unit).to_bytes(self.length_bytes) + unit for unit in units)

    def opening(self, packet: bytes) -> tuple[list[bytes], bool]:
        """The parameter sets before a packet's first slice, and whether decoding starts afresh with it.

        An open GOP's keyframe leans on what came before.
        """
        sets: list[bytes] = []
        for unit in self.split(packet):
            if SLICE <= (found := kind(unit)) <= IDR:
                return sets, found == IDR
            if found in (SPS, PPS):
                sets.append(unit)
        return sets, False

    def starts_with_slice(self, packet: Packet) -> bool:
        """A quick look that spares most packets from being copied and split."""
        at = self.length_bytes
        return at > 0 and (data := memoryview(packet)).nbytes > at and data[at] & 0x1F == SLICE

    def with_sets(self, packet: bytes) -> bytes:
        """The packet, led by this track's parameter sets unless it brings its own."""
        return packet if SPS in map(kind, self.split(packet)) else self.join(self.sets) + packet

    def listing(self, more: Iterable[bytes]) -> "Header":
        """This header with more parameter sets, each once."""
        sets = dict.fromkeys(unit.rstrip(b"\0") for unit in (*self.sets, *more))
        return Header(self.length_bytes, tuple(sorted(sets, key=kind)))

    @property
    def has_room(self) -> bool:
        """Whether an avcC record can list these sets and one more pair. It gives each id one meaning."""
        names = {(kind(unit), _id_of(unit)) for unit in self.sets}
        kinds = [kind(unit) for unit in self.sets]
        fits = 0 < kinds.count(SPS) < _MAX_SPS and kinds.count(PPS) < _MAX_PPS
        return fits and len(names) == len(kinds) and bool(self._free_ids())

    def free_id(self) -> int:
        """A parameter set id that this track leaves unused."""
        return min(self._free_ids(), default=31)

    def _free_ids(self) -> set[int]:
        return set(range(FIRST_EDGE_ID, 32)) - set(map(_id_of, self.sets))

    def extradata(self) -> bytes:
        """For 8-bit 4:2:0: the sets behind start codes, or an avcC record (ISO/IEC 14496-15, 5.3.3.1)."""
        if not self.length_bytes:
            return self.join(self.sets)
        sps, pps = ([unit for unit in self.sets if kind(unit) == wanted] for wanted in (SPS, PPS))
        # It states what a decoder needs for all of them: profile, the constraints that all keep, and level.
        profiles, constraints, levels = zip(*(unit[1:4].ljust(3, b"\0") for unit in sps), strict=True)
        needs = [max(profiles), reduce(and_, constraints), max(levels)]
        listed = Header(2, ()).join
        record = bytes([1, *needs, 0xFC | self.length_bytes - 1, 0xE0 | len(sps)]) + listed(sps)
        record += bytes([len(pps)]) + listed(pps)
        return record + (_CHROMA_AND_DEPTH if max(profiles) >= _HIGH_PROFILE else b"")


def _id_of(unit: bytes) -> int:
    """The first Exp-Golomb number in a PPS, and the first after an SPS's profile and level."""
    data = unit[4:] if kind(unit) == SPS else unit[1:]
    bits = f"{int.from_bytes(data[:4].ljust(4)):032b}"
    zeros = len(bits) - len(bits.lstrip("0"))
    return int(bits[: 2 * zeros + 1], 2) - 1
