"""What browsers make of a media file."""

from mindframes_shared.media.probe import Media

# By container, the picture and sound codecs that Chromium, Firefox and Safari all play.
_PLAYED: dict[str, tuple[set[str], set[str]]] = {
    "mov": ({"h264", "vp9"}, {"aac", "mp3"}),
    "webm": ({"vp8", "vp9"}, {"opus", "vorbis"}),
    "mp3": (set(), {"mp3"}),
    "flac": (set(), {"flac"}),
    "wav": (set(), {"pcm_s16le", "pcm_s24le", "pcm_u8"}),
}
_MAX_ORIGIN_S = 0.05
# By container, the media type of a file with a picture and of one without.
_MEDIA_TYPES = {
    "mov": ("video/mp4", "audio/mp4"),
    "webm": ("video/webm", "audio/webm"),
    "matroska": ("video/matroska", "audio/matroska"),
    "mpegts": ("video/mp2t", "video/mp2t"),
    "ogg": ("video/ogg", "audio/ogg"),
    "mp3": ("audio/mpeg", "audio/mpeg"),
    "aac": ("audio/aac", "audio/aac"),
    "flac": ("audio/flac", "audio/flac"),
    "wav": ("audio/wav", "audio/wav"),
}


def is_playable(media: Media) -> bool:
    """Whether Chromium, Firefox and Safari all play the file as it is, with a clock that reads video time."""
    pictures, sounds = _PLAYED.get(media.container, (set(), set()))
    if media.has_video and not (
        media.video_codec in pictures and media.pixel_format in ("yuv420p", "yuvj420p")
    ):
        return False
    # Browsers differ on whether their clock counts from the first timestamp or from 0.
    starts_at_zero = abs(media.origin_s) <= _MAX_ORIGIN_S or media.container == "mp3"
    return (not media.has_audio or media.audio_codec in sounds) and media.states_length and starts_at_zero


def media_type(media: Media) -> str:
    """The Content-Type to serve the file with."""
    types = _MEDIA_TYPES.get(media.container)
    return types[not media.has_video] if types else "application/octet-stream"
