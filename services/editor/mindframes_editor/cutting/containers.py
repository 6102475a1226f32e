"""What each kind of output file takes."""

from dataclasses import dataclass, replace

from mindframes_shared.domain.errors import InputError


@dataclass(frozen=True)
class Container:
    muxer: str
    audio_encoder: str
    video_encoder: str | None = None  # None: sound only
    copies: tuple[str, ...] = ()  # the video codecs that go in as they are
    subtitle_codec: str | None = None
    opens_anywhere: bool = False  # 8-bit 4:2:0 SDR, with at most 5.1 channels at 48 kHz

    @property
    def is_mp4(self) -> bool:
        """Whether it has edit lists and a display matrix, and players honour them."""
        return self.muxer in ("mp4", "mov", "ipod")

    @property
    def lists_sets(self) -> bool:
        """Whether H.264's parameter sets belong in a header, and not only in the stream."""
        return self.muxer != "mpegts"


_MP4 = Container("mp4", "aac", "libx264", ("h264",), "mov_text", opens_anywhere=True)
_M4A = Container("ipod", "aac")
_OGG = Container("ogg", "libopus")
_AIFF = Container("aiff", "pcm_s16be")
_CONTAINERS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": Container("mov", "aac", "libx264", ("h264",), "mov_text"),
    ".mkv": Container("matroska", "aac", "libx264", ("h264", "vp9", "av1"), "webvtt"),
    ".webm": Container("webm", "libopus", "libvpx-vp9", ("vp9", "av1"), "webvtt"),
    ".ts": Container("mpegts", "aac", "libx264", ("h264",)),
    ".m4a": _M4A,
    ".m4b": _M4A,
    ".aac": Container("adts", "aac"),
    ".mka": Container("matroska", "aac"),
    ".mp3": Container("mp3", "libmp3lame"),
    ".opus": _OGG,
    ".ogg": _OGG,
    ".oga": _OGG,
    ".flac": Container("flac", "flac"),
    ".wav": Container("wav", "pcm_s16le"),
    ".aiff": _AIFF,
    ".aif": _AIFF,
}
# An MP4 that every browser plays, whatever the source.
FOR_BROWSERS = replace(_MP4, copies=("h264", "vp9"))


def container_for(suffix: str) -> Container:
    """The container that an output's extension, such as ".mp4", names."""
    if suffix.lower() not in _CONTAINERS:
        problem = f"Cannot write {suffix} files" if suffix else "The output has no extension"
        raise InputError(f"{problem}; end its name in one of {', '.join(_CONTAINERS)}.")
    return _CONTAINERS[suffix.lower()]
