"""Whether a viewer's ratings favour their EEG or the words."""

from mindframes_api.server import Server
from mindframes_shared.balance import Favours


def favours_of(server: Server, viewer_id: str) -> Favours:
    return None
