"""Which container a reel gets."""

from contextlib import suppress

from av.container import InputContainer

from mindframes_api.catalog.records import VideoRecord
from mindframes_api.pipeline.server import Server
from mindframes_shared.domain.errors import InputError
from mindframes_shared.media.probe import main_video
from mindframes_shared.media.stored import open_stored

# The containers that VP9 and AV1 come in.
_MAY_BE_FOR_WEBM = ("video/mp4", "video/webm", "video/matroska")


def default_suffix(server: Server, video: VideoRecord) -> str:
    """Of the container that needs no encoding and that browsers play. The file's header is read once."""
    if video.reel_suffix:
        return video.reel_suffix
    if not video.has_video:
        return ".mp3" if video.media_type == "audio/mpeg" else ".m4a"
    if video.media_type in _MAY_BE_FOR_WEBM:
        # The job that needs the file reports what is wrong with it.
        with suppress(InputError, FileNotFoundError), open_stored(server.storage, video.id) as container:
            suffix = ".webm" if _is_for_webm(container) else ".mp4"
            server.catalog.update(video, reel_suffix=suffix)
            return suffix
    return ".mp4"


def _is_for_webm(container: InputContainer) -> bool:
    video = main_video(container)
    if video is None or video.codec_context.codec.canonical_name not in ("vp9", "av1"):
        return False
    return (video.codec_context.pix_fmt or "").startswith(("yuv420p", "yuvj420p"))
