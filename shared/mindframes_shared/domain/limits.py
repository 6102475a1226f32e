"""Stated limits, each set above what people really bring."""

MAX_VIDEO_BYTES = 50 * 10**9
MAX_VIDEO_S = 24 * 3600
MAX_RECORDING_S = 24 * 3600
# Unpacked. Mind Monitor's CSV, the wordiest format, takes 11 GB for 24 h.
MAX_RECORDING_BYTES = 16 * 10**9
MAX_PLAYBACK_EVENTS = 100_000
MAX_MOMENTS = 5_000
