"""What the API and ingest agree on about relayed packets."""

import struct

PACKETS = "packets"  # in the recording's folder: the chunks of every run

# A relayed packet: its arrival in Unix seconds, its characteristic or link code, and the length of its bytes.
FRAME_HEADER = struct.Struct("<dBH")
CONTROL = 0x01  # the characteristic on which a headband replies to commands
LINK_ENDED = 0xF4  # a relay's last frame
