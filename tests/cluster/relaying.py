"""A simulated headband's viewing, relayed the same each time however often the connection breaks."""

import time
from contextlib import suppress

from websockets.exceptions import WebSocketException

from tests.live.support import packets_of
from tests.live.viewing import Socket, ended
from tests.stack import TOKEN, until

STEPS = 20


def relay(client, viewing_id, samples_uv, after_each=lambda _share: time.sleep(0.25), timeout_s=180):
    """`after_each` part hears the share so far. Gives how many bytes were acknowledged and then lost."""
    path, start_s = f"/viewings/{viewing_id}", int(time.time()) - 200
    packets = packets_of(
        samples_uv.shape[1] // 12, start_s, signal_uv=lambda at, n: samples_uv[:, at : at + n]
    )
    frames, address = ended(packets), f"ws{client.url[4:]}/v1{path}/relay"
    client.request("POST", f"{path}/live", json={"source": "relay"})
    play = {"id": "1", "kind": "play", "video_s": 0, "time_unix_s": start_s + 0.5}
    client.request("POST", f"{path}/playback/events", json={"events": [play]})
    step_bytes, acknowledged, lost = len(frames) // STEPS + 1, 0, 0

    def send_the_rest():
        nonlocal acknowledged, lost
        with (
            suppress(OSError, WebSocketException),
            Socket(address, {"token": TOKEN, "stream": "1"}) as socket,
        ):
            lost += max(acknowledged - socket.received, 0)
            acknowledged = socket.received
            while acknowledged < len(frames):
                more = frames[acknowledged : acknowledged + step_bytes]
                acknowledged = socket.exchange(acknowledged.to_bytes(8, "little") + more)
                after_each(acknowledged / len(frames))
        return acknowledged == len(frames)

    until(send_the_rest, timeout_s)
    client.request("POST", f"{path}/live/stop")
    return lost
