"""Reading a YouTube link. The server never contacts YouTube."""

import re

from mindframes_shared.domain.errors import InputError

_LINK = re.compile(
    r"(?i:(?:https?://)?(?:(?:www|m|music)\.)?"
    r"(?:youtu\.be/|youtube(?:-nocookie)?\.com/(?:(?:embed|shorts|live|v)/|watch/?\?(?:[^#]*&)?v=)))"
    r"(?!(?i:videoseries|live_stream))"  # a playlist's player and a channel's, which only look like ids
    r"([A-Za-z0-9_-]{11})(?:[/?&#].*)?"
)


def youtube_id(url: str) -> str:
    match = _LINK.fullmatch(url.strip())
    if match is None:
        raise InputError("That is not a link to one YouTube video; copy the address from its Share button.")
    return match[1]
