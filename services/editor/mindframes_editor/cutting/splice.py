"""Rendering the audio lane: encoding whatever cannot be copied, with a fade at every join."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from mindframes_editor.cutting.audio import mp3
from mindframes_editor.cutting.audio.copy_runs import between_copies
from mindframes_editor.cutting.audio.lane import FADE_S, LANE_ORIGIN, Clip, Lane, add_track, set_up
from mindframes_editor.cutting.audio.sound import BLOCK, Samples, Sound
from mindframes_editor.cutting.parallel import ParallelSteps
from mindframes_editor.cutting.video.picture import repacked
from mindframes_shared.media.packets import Packet
from mindframes_shared.media.probe import file_url, open_media
from mindframes_shared.runtime.progress import Progress, ignore
from mindframes_shared.storage.files import PARTIAL_PREFIX, atomic_path

MIN_SHARE_S = 5


def render_lane(
    source: Path, lane: Lane, path: Path, *, threads: int = 1, progress: Progress = ignore
) -> Path:
    """Write the lane's encoded packets to `path`, whole or not at all."""
    shares = _shares(lane, threads)
    with atomic_path(path) as partial:
        if len(shares) == 1:
            _render_share(source, lane, shares[0], partial, progress)
        else:
            with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path.parent) as folder:
                paths = {share: Path(folder, f"{share.start}.nut") for share in shares}
                with ParallelSteps(len(shares)) as steps:
                    for share in shares:
                        steps.start(
                            _render_share, source, lane, share, paths[share], steps.reporter(len(share))
                        )
                    steps.finish(progress)
                _concatenate(paths.values(), partial, lane, lambda: progress(1.0))
    return path


def _shares(lane: Lane, threads: int) -> list[range]:
    """The reel's samples in about equal shares. They meet at joins, where the sound has faded anyway."""
    if lane.may_copy or lane.is_lossless:
        return [range(lane.samples)]
    count = min(threads, lane.samples // (MIN_SHARE_S * lane.rate_hz))
    joins = [clip.at for clip in lane.clips]
    splits = {min(joins, key=lambda at: abs(at - lane.samples * share / count)) for share in range(1, count)}
    return [range(*edges) for edges in pairwise(sorted({0, *splits, lane.samples}))]


def _render_share(source: Path, lane: Lane, share: range, path: Path, progress: Progress) -> None:
    with open_media(source) as container, av.open(file_url(path), "w", format="nut") as file:
        sound, track = Sound(container, lane), add_track(file, _encoder_name(lane), lane)
        clips = list(lane.clips)
        for wanted in between_copies(sound, clips, progress) if lane.may_copy else [share]:
            packets = _encode(sound, clips, wanted)
            for packet in _repacked(packets, sound, clips, wanted) if lane.repack_bit_rate else packets:
                at = packet.pts or 0
                progress(max(at - share.start, 0) / len(share))
                packet.pts = packet.dts = at + LANE_ORIGIN
                packet.stream, packet.time_base = track, Fraction(1, lane.rate_hz)
                file.mux(packet)


def _repacked(encoded: Iterable[Packet], sound: Sound, clips: list[Clip], wanted: range) -> Iterator[Packet]:
    """Encoded MP3 packets, made fit to stand before the copy that follows them."""
    lane, packets = sound.lane, list(encoded)
    replaced: Iterable[Packet] = ()
    if wanted.stop < lane.samples:
        lead = sound.replacing(clips, wanted.stop - mp3.LEAD_PACKETS * mp3.PACKET)
        replaced = islice(lead, mp3.LEAD_PACKETS)
    frames = mp3.leading_into(map(bytes, packets), map(bytes, replaced), lane.repack_bit_rate, lane.rate_hz)
    return (repacked(packet, frame, packet.pts) for packet, frame in zip(packets, frames, strict=True))


def _concatenate(paths: Iterable[Path], output: Path, lane: Lane, tick: Callable[[], None]) -> None:
    with av.open(file_url(output), "w", format="nut") as file:
        track = add_track(file, lane.encoder, lane)
        for path in paths:
            tick()
            with av.open(file_url(path), format="nut") as share:
                for packet in share.demux():
                    if packet.size:
                        packet.stream = track
                        file.mux(packet)


def _encoder_name(lane: Lane) -> str:
    """Lossless sound waits as plain samples, since a FLAC header can only be written with the whole file."""
    return "pcm_s32le" if lane.is_lossless else lane.encoder


def _encode(sound: Sound, clips: list[Clip], wanted: range) -> Iterator[Packet]:
    """The packets for these samples of the reel, from an encoder that has also heard those around them."""
    lane = sound.lane
    encoder = av.CodecContext.create(_encoder_name(lane), "w")
    assert isinstance(encoder, av.AudioCodecContext)
    set_up(encoder, lane)
    encoder.format = next(iter(encoder.codec.audio_formats or ()))
    encoder.open()
    size = encoder.frame_size or 1
    # Other codecs look further than AAC's one packet.
    margin = size * (1 if lane.encoder == "aac" and lane.may_copy else 4)
    at, stop = max(wanted.start // size * size - margin, 0), min(wanted.stop + margin, lane.samples)
    for block in chain(_gathered(_reel_samples(sound, clips, at, stop)), [None]):
        frame = None
        if block is not None:
            frame = av.AudioFrame.from_ndarray(block, "fltp", lane.layout)
            frame.pts, frame.sample_rate, frame.time_base = at, lane.rate_hz, Fraction(1, lane.rate_hz)
            at += frame.samples
        for packet in encoder.encode(frame):
            time = packet.pts or 0
            if (time >= wanted.start or wanted.start == 0) and time < wanted.stop:
                yield packet


def _reel_samples(sound: Sound, clips: list[Clip], start: int, stop: int) -> Iterator[Samples]:
    """The reel's sound from `start` up to `stop`: its clips end to end, each faded in and out."""
    fade = FADE_S * sound.rate_hz
    for number in range(bisect_right(clips, start, key=lambda clip: clip.at) - 1, len(clips)):
        clip = clips[number]
        if clip.at >= stop:
            return
        done = max(start - clip.at, 0)
        for block in sound.read(clip.start + done, min(clip.count, stop - clip.at) - done):
            end = done + block.shape[1]
            if done < fade or end > clip.count - fade:
                places = np.arange(done, end) + 0.5
                ramp = np.minimum(np.minimum(places, clip.count - places) / fade, 1)
                block = block * np.sin(ramp * np.pi / 2).astype(np.float32) ** 2
            yield block
            done = end


def _gathered(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Fewer and larger blocks, which spares calls into the encoder."""
    held, count = [], 0
    for block in blocks:
        held.append(block)
        count += block.shape[1]
        if count >= BLOCK:
            yield np.concatenate(held, axis=1)
            held, count = [], 0
    if held:
        yield np.concatenate(held, axis=1)
