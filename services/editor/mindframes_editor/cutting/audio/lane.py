"""The audio lane: the reel's sound, as packets on one grid that never drifts from the picture.

AAC and MP3 are copied, each clip shifted by at most half a packet to meet the grid, and only the packets
around each join are encoded, from faded sound. Everything else is encoded in full. The lane's file holds
the encoded packets; the join fills the holes between them from the source.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import av
from av.container import OutputContainer

from mindframes_editor.cutting.audio import mp3
from mindframes_editor.cutting.containers import Container
from mindframes_shared.domain.timeline import Span

AAC_PACKET = 1024  # samples
FADE_S = 0.005
MIN_COPIED_MP3_S = 60  # less than this is encoded in a moment, and is then exact to the sample
# Where sample 0 lies in the lane's file: NUT has no room for an encoder's delay before 0.
LANE_ORIGIN = 1 << 16
# Quick settings, made up for by generous bit rates. Without a reservoir, an MP3 packet stands alone.
_OPTIONS = {
    "aac": {"aac_coder": "fast", "aac_pns": "0", "aac_is": "0", "aac_tns": "0"},
    "libopus": {"compression_level": "3"},
    "libmp3lame": {"compression_level": "7", "reservoir": "0"},
}
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}


@dataclass(frozen=True)
class Clip:
    """`count` samples from `start` in the source, which play from `at` in the reel."""

    start: int
    count: int
    at: int


@dataclass(frozen=True)
class Lane:
    encoder: str
    rate_hz: int
    layout: str
    may_copy: bool
    clips: tuple[Clip, ...]
    bit_rate: int  # to encode at, unless lossless
    repack_bit_rate: int = 0  # of copied MP3

    @property
    def packet(self) -> int:
        """The samples in a packet that is copied."""
        return mp3.PACKET if self.repack_bit_rate else AAC_PACKET

    @property
    def samples(self) -> int:
        return self.clips[-1].at + self.clips[-1].count

    @property
    def is_lossless(self) -> bool:
        return self.encoder.startswith(("pcm", "flac"))


def plan_lane(track: av.AudioStream, spans: Sequence[Span], container: Container, reencode: bool) -> Lane:
    encoder, channels = container.audio_encoder, track.codec_context.layout.nb_channels
    rates = av.Codec(encoder, "w").audio_rates or [track.codec_context.sample_rate]
    if encoder == "libopus":
        rates = [48000]  # its clock, whatever the sound's bandwidth
    if container.opens_anywhere:  # as much AAC as every Android device must decode
        rates, channels = [rate for rate in rates if 8000 <= rate <= 48000], min(channels, 6)
    rate_hz = min((rate for rate in rates if rate >= track.codec_context.sample_rate), default=max(rates))
    layout = (
        "stereo"
        if channels > 2 and encoder == "libmp3lame"
        else _LAYOUTS.get(channels, "5.1" if channels > 2 else "mono")
    )
    bits_per_sample = 1.5 if encoder == "libopus" else 2
    bit_rate = round(av.AudioLayout(layout).nb_channels * min(rate_hz, 48000) * bits_per_sample)
    lane = Lane(encoder, rate_hz, layout, False, _clips(spans, rate_hz), bit_rate)
    if reencode:
        return lane
    codec = track.codec_context.codec.canonical_name
    is_plain_mp3 = (
        codec == track.container.format.name == "mp3" and track.codec_context.sample_rate in mp3.RATES_HZ
    )
    if encoder == "libmp3lame" and is_plain_mp3 and lane.samples >= MIN_COPIED_MP3_S * rate_hz:
        lower, own = mp3.bit_rates(track.codec_context.bit_rate or bit_rate)
        return replace(lane, may_copy=True, bit_rate=lower, repack_bit_rate=own)
    # Without extradata the packets are ADTS, which only a stream of its own kind takes.
    is_plain_aac = codec == "aac" and track.profile == "LC" and bool(track.codec_context.extradata)
    is_unchanged = channels <= 2 and rate_hz == track.codec_context.sample_rate
    return replace(lane, may_copy=encoder == "aac" and is_plain_aac and is_unchanged)


def _clips(spans: Sequence[Span], rate_hz: int) -> tuple[Clip, ...]:
    """Spans that follow on in the source are one clip, so that the sound does not dip between them."""
    merged: list[Span] = []
    for span in spans:
        if merged and abs(span.start_s - merged[-1].end_s) < 1e-5:
            span = Span(merged.pop().start_s, span.end_s)
        merged.append(span)
    # Rounding the running total keeps errors from adding up.
    edges = [round(at_s * rate_hz) for at_s in accumulate((span.duration_s for span in merged), initial=0.0)]
    return tuple(
        Clip(round(span.start_s * rate_hz), end - at, at)
        for span, at, end in zip(merged, edges, edges[1:], strict=False)
    )


def set_up(encoder: av.AudioCodecContext, lane: Lane) -> None:
    encoder.sample_rate, encoder.layout = lane.rate_hz, lane.layout
    encoder.thread_count = 1
    encoder.options = dict(_OPTIONS.get(lane.encoder, {}))
    if not lane.is_lossless:
        encoder.bit_rate = lane.bit_rate


def add_track(file: OutputContainer, encoder: str, lane: Lane) -> av.AudioStream:
    """A track with the header and the delay of the lane's encoder."""
    track = file.add_stream(encoder, lane.rate_hz)
    assert isinstance(track, av.AudioStream)
    set_up(track.codec_context, lane)
    return track
