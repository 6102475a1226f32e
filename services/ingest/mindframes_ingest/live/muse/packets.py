"""Raw Bluetooth notifications, and the framing in which they are relayed and stored.

A frame is little-endian: the arrival time (f64, Unix seconds), the characteristic (u8), the length (u16),
then that many bytes. Frames are simply joined. Changes of the link travel as packets too, in their place.
"""

from typing import NamedTuple

from mindframes_ingest.live.sources.readings import State
from mindframes_shared.contracts.relay import LINK_ENDED, join_frames

# CONNECTED says that the link has (re)started: counters begin anew after it. The bytes are a detail in UTF-8.
LINK_CODES = {
    State.CONNECTED: 0xF0,
    State.SEARCHING: 0xF1,
    State.CONNECTING: 0xF2,
    State.LOST: 0xF3,
    State.ENDED: LINK_ENDED,
}
LINK_STATES = {code: state for state, code in LINK_CODES.items()}


class Packet(NamedTuple):
    arrival_s: float
    characteristic: int  # NNNN of the UUID 273eNNNN-..., or one of `LINK_CODES`
    data: bytes


def link_packet(time_s: float, state: State, detail: str = "") -> Packet:
    return Packet(time_s, LINK_CODES[state], detail.encode())


pack_packets = join_frames
