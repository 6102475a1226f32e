"""Signed addresses, for `<video>`, `<img>` and downloads, which send no headers.

A signature opens one path, for one caller, until a time. It dies early with the token that asked for it.
"""

import hmac
import math

from mindframes_api.catalog.records import ViewerRecord
from mindframes_api.pipeline.server import Server
from mindframes_shared.runtime.clock import now_s

# Expiries are rounded up to this, so that an address stays the same for a while and browsers can cache it.
STEP_S = 60


def expiry_in(valid_s: float) -> int:
    return math.ceil((now_s() + valid_s) / STEP_S) * STEP_S


def signature_of(
    server: Server, path: str, viewer_id: str | None, token_hash: str | None, expires_at: int
) -> str:
    signed = ascii(("address", path, viewer_id, token_hash, expires_at)).encode()
    return f"{expires_at}.{viewer_id or ''}.{hmac.new(server.token.encode(), signed, 'sha256').hexdigest()}"


def signer_of(server: Server, path: str, signature: str) -> tuple[str | None, str | None] | None:
    """The viewer's id and token hash, both None for the owner. None unless the signature holds."""
    expires_at, _, rest = signature.partition(".")
    if not (expires_at.isdecimal() and len(expires_at) < 20 and int(expires_at) >= now_s()):
        return None
    viewer_id = rest.partition(".")[0] or None
    viewer = server.catalog.find(ViewerRecord, viewer_id)
    signer = viewer_id, viewer.token_hash if viewer else None
    expected = signature_of(server, path, *signer, int(expires_at))
    return (
        signer
        if hmac.compare_digest(signature.encode(errors="replace"), expected.encode(errors="replace"))
        else None
    )
