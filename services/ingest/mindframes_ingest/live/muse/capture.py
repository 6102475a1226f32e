"""The packets of a check, as a file that an owner can send on."""

from collections.abc import Iterator, Sequence

from mindframes_ingest.live.muse import athena, classic
from mindframes_ingest.live.muse.control import CONTROL, uuid_of
from mindframes_ingest.live.muse.packets import LINK_STATES, Packet
from mindframes_shared.formats.muse_replies import Reply, ReplyReader

# What we cannot read, we cannot vouch for.
_UNDERSTOOD = frozenset({CONTROL, athena.DATA, *classic.CHARACTERISTICS})


def format_capture(packets: Sequence[Packet]) -> Iterator[str]:
    """Lines of seconds, characteristic and hex. The link has already taken identifiers out of the replies.

    The date goes, and so does each link packet's detail, which names the headband.
    """
    for arrival_s, characteristic, data in packets:
        time_s = arrival_s - packets[0].arrival_s
        if characteristic in LINK_STATES:
            yield f"{time_s:.6f}\tlink\t{LINK_STATES[characteristic]}\n"
        else:
            kept = data if characteristic in _UNDERSTOOD else b""
            yield f"{time_s:.6f}\t{uuid_of(characteristic)}\t{kept.hex()}\n"


def replies_in(packets: Sequence[Packet]) -> Reply:
    """The latest value of each field."""
    reader = ReplyReader()
    pieces = (packet.data for packet in packets if packet.characteristic == CONTROL)
    return {key: value for piece in pieces for reply in reader.feed(piece) for key, value in reply.items()}


def eeg_span_s(packets: Sequence[Packet]) -> float:
    """From the first EEG to the last, by the computer's clock alone."""
    times_s = [packet.arrival_s for packet in packets if packet.characteristic in (*classic.EEG, athena.DATA)]
    return times_s[-1] - times_s[0]
