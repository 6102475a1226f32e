"""Finding the runs of packets that the audio lane can copy."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from mindframes_editor.cutting.audio import mp3
from mindframes_editor.cutting.audio.lane import FADE_S, Clip
from mindframes_editor.cutting.audio.sound_packets import SoundPackets
from mindframes_shared.runtime.progress import Progress

MAX_SHIFT_S = 0.011  # leaves a millisecond of the 12 allowed for the rounding of timestamps
MIN_RUN = 8  # packets
# A break in the timestamps becomes a join. Where breaks come faster than this, fades would be heard.
MIN_UNBROKEN_S = 5


def between_copies(sound: SoundPackets, clips: list[Clip], progress: Progress) -> Iterator[range]:
    """The samples of the reel that must be encoded, in order.

    Before each is yielded, `clips` is brought into line with the copies on both sides of it: a copied clip
    is shifted onto the reel's grid of packets, and split where the source's sound has a gap or an overlap.
    """
    done = number = 0
    while number < len(clips):
        if found := _copied(sound, clips[number], progress):
            clips[number : number + 1], run = found
            yield range(done, run.start)
            done = run.stop
        number += 1
    yield range(done, sound.lane.samples)


def _copied(sound: SoundPackets, clip: Clip, progress: Progress) -> tuple[list[Clip], range] | None:
    """What takes the clip's place, and the samples of the reel that are copied from its first part."""
    size, fade = sound.size, round(FADE_S * sound.rate_hz)
    # The reel's packets start at `phase` and every `size` from it. MP3 has no picture to keep in step with.
    phase, lead, max_shift = 0, 0, MAX_SHIFT_S * sound.rate_hz
    if is_mp3 := bool(sound.lane.repack_bit_rate):
        phase, lead, max_shift = -mp3.DELAY, mp3.LEAD_PACKETS, size // 2
    offset = clip.start - clip.at  # from the reel's samples to the source's
    start = phase + (math.ceil((clip.at + fade - phase) / size) + lead) * size
    found = sound.nearest(start + offset) if clip.count > (lead + MIN_RUN) * size else None
    if found and found[0] > start + offset + size // 2:
        # The clip starts in a gap. The first packet after one has nothing to overlap, so it is not copied.
        found = sound.nearest(found[0] + size)
    if found is None:
        return None
    start += max(0, round((found[0] - offset - start) / size)) * size
    # A packet overlaps the next, so the last must end a whole packet before the fade.
    stop = phase + ((clip.at + clip.count - fade - phase) // size - 1) * size
    end = start
    for packet in islice(found[1], max(stop - start, 0) // size):
        if packet.is_discard or abs(sound.start_of(packet) - offset - end) > max_shift:
            break
        if is_mp3 and not mp3.fits(bytes(packet), sound.rate_hz, sound.lane.layout == "mono"):
            break
        end += size
        if (end - start) % (256 * size) == 0:
            progress(clip.at / sound.lane.samples)
    if end - start < MIN_RUN * size:
        return None
    shifted = replace(clip, start=found[0] - (start - clip.at))
    if end == stop or end - start < MIN_UNBROKEN_S * sound.rate_hz:
        return [shifted], range(start, end)
    rest = Clip(end + offset, clip.at + clip.count - end, end)
    return [replace(shifted, count=end - clip.at), rest], range(start, end - 2 * size)
