"""Which container a reel gets."""

from mindframes_api.catalog.records import VideoRecord
from mindframes_api.schemas.reels import MomentChoice


def suffix_for(video: VideoRecord, asked: MomentChoice) -> str:
    of_sound = "mp3" if video.media_type == "audio/mpeg" else "m4a"  # an MP3 is then copied, not encoded
    return f".{asked.format or ('mp4' if video.has_video else of_sound)}"
