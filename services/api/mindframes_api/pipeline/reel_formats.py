"""Which container a reel gets."""

from functools import lru_cache
from pathlib import Path

from mindframes_api.catalog.records import VideoRecord
from mindframes_api.http.schemas.reels import MomentChoice
from mindframes_shared.domain.errors import InputError
from mindframes_shared.media.probe import main_video, open_media
from mindframes_shared.storage.store import Storage

# The containers that VP9 and AV1 come in.
_MAY_BE_FOR_WEBM = ("video/mp4", "video/webm", "video/matroska")


def suffix_for(video: VideoRecord, asked: MomentChoice, storage: Storage) -> str:
    """Unless one is asked for, the one that needs no encoding and that browsers play."""
    if asked.format:
        return f".{asked.format}"
    if not video.has_video:
        return ".mp3" if video.media_type == "audio/mpeg" else ".m4a"
    try:
        is_for_webm = video.media_type in _MAY_BE_FOR_WEBM and _is_for_webm(storage.source(video.id))
    except InputError:
        is_for_webm = False  # the job that needs the file reports what is wrong with it
    return ".webm" if is_for_webm else ".mp4"


@lru_cache(maxsize=4096)
def _is_for_webm(source: Path) -> bool:
    """The catalog does not know the codec. A stored file never changes, so its header is read once."""
    with open_media(source) as container:
        video = main_video(container)
        if video is None or video.codec_context.codec.canonical_name not in ("vp9", "av1"):
            return False
        return (video.codec_context.pix_fmt or "").startswith(("yuv420p", "yuvj420p"))
