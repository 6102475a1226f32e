"""What the API and ingest agree on about a live recording, besides its job."""

import struct

BEGAN = "began"  # in the recording's folder: the Unix time at which a replay or the simulator starts

# A relayed packet: its arrival in Unix seconds, its characteristic or link code, and the length of its bytes.
FRAME_HEADER = struct.Struct("<dBH")
CONTROL = 0x01  # the characteristic on which a headband replies to commands
LINK_ENDED = 0xF4  # a relay's last frame
