"""The little of MP3's syntax that joining copied and encoded frames needs (ISO/IEC 11172-3, layer III).

A frame is a header, side information and a payload. Its sound may begin up to 511 bytes before its payload,
in those of earlier frames. So the frames that lead up to a copy are encoded at a lower bit rate, repacked
at the source's, and carry the source's last bytes in the room that this leaves. A constant bit rate, on
which most players' seeking depends, stays constant.
"""

from collections.abc import Iterable, Iterator

# In the order of their codes. At lower rates, frames are longer or laid out otherwise.
RATES_HZ = (44100, 48000)
BIT_RATES = tuple(1000 * k for k in (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320))
PACKET = 1152  # samples
DELAY = 1105  # samples, of LAME and a decoder together
RESERVOIR = 511  # bytes
LEAD_PACKETS = 22  # enough to free the reservoir: one step down in bit rate saves 24 bytes or more in each


def bit_rates(source_bit_rate: int) -> tuple[int, int]:
    """The bit rate to encode at, and the one to repack at."""
    at = min(range(1, len(BIT_RATES)), key=lambda at: abs(BIT_RATES[at] - source_bit_rate))
    return BIT_RATES[at - 1], BIT_RATES[at]


def fits(frame: bytes, rate_hz: int, is_mono: bool) -> bool:
    """Whether a packet is one frame of this kind. Spliced-in adverts bring tags and kinds of their own."""
    kind = (0xFFFA, RATES_HZ.index(rate_hz), is_mono)  # the first is MPEG-1, layer III
    return len(frame) > 4 and (int.from_bytes(frame[:2]) & ~1, frame[2] >> 2 & 3, frame[3] >> 6 == 3) == kind


def leading_into(
    encoded: Iterable[bytes], replaced: Iterable[bytes], bit_rate: int, rate_hz: int
) -> Iterator[bytes]:
    """Repack frames that stand alone, so that the source's frame that comes after `replaced` can follow."""
    heads, payloads = [], bytearray()
    filled = 0
    for frame in encoded:
        head, sound = _split(frame)
        begin = max(filled, len(payloads) - RESERVOIR)
        back = len(payloads) - begin
        head[2] = (BIT_RATES.index(bit_rate) + 1) << 4 | head[2] & 0x0F
        head[4], head[5] = back >> 1, (back & 1) << 7 | head[5] & 0x7F  # main_data_begin
        size = PACKET // 8 * bit_rate // rate_hz + (head[2] >> 1 & 1) - len(head)
        heads.append((head, slice(len(payloads), len(payloads) + size)))
        payloads += bytes(size)
        filled = begin + len(sound)
        payloads[begin:filled] = sound
    reservoir = b"".join(_split(frame)[1] for frame in replaced)[-RESERVOIR:]
    payloads[len(payloads) - len(reservoir) :] = reservoir
    return (bytes(head + payloads[place]) for head, place in heads)


def _split(frame: bytes) -> tuple[bytearray, bytes]:
    """The header, any checksum and the side information; and the payload."""
    has_checksum, is_mono = not frame[1] & 1, frame[3] >> 6 == 3
    size = 4 + 2 * has_checksum + (17 if is_mono else 32)
    return bytearray(frame[:size]), frame[size:]
