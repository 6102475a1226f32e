"""Finding headbands."""

import asyncio
from dataclasses import dataclass

from bleak import BleakScanner
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData

from mindframes_ingest.live.muse.bluetooth_errors import remedy
from mindframes_ingest.live.muse.control import SERVICE_UUID
from mindframes_ingest.live.sources.base import is_set_within
from mindframes_shared.domain.errors import InputError

_SPARE_S = 10.0  # for starting and stopping a scan


@dataclass(frozen=True)
class Headband:
    name: str
    rssi_dbm: int
    device: BLEDevice

    def is_called(self, name: str) -> bool:
        """By its whole name, the part after the dash, or its address, in any letter case."""
        names = (self.name, self.name.rpartition("-")[2], self.device.address)
        return name.strip().casefold() in (known.casefold() for known in names)


async def list_headbands(duration_s: float) -> list[Headband]:
    """The headbands in reach, nearest first."""
    try:
        return await scan(None, duration_s, linger_s=duration_s)
    except Exception as error:  # each of bleak's backends lets its own errors through
        raise InputError(remedy(error)) from error


async def scan(name: str | None, duration_s: float, linger_s: float) -> list[Headband]:
    """Those called `name`, or all, nearest first. The scan ends `linger_s` after the first is heard."""
    found: dict[str, Headband] = {}
    heard = asyncio.Event()

    def note(device: BLEDevice, advertisement: AdvertisementData) -> None:
        headband = Headband(
            advertisement.local_name or device.name or device.address, advertisement.rssi, device
        )
        if name is None or headband.is_called(name):
            found[device.address] = headband
            heard.set()

    loop = asyncio.get_running_loop()
    async with asyncio.timeout(duration_s + _SPARE_S), BleakScanner(note, service_uuids=[SERVICE_UUID]):
        end_s = loop.time() + duration_s
        if await is_set_within(heard, duration_s):
            await asyncio.sleep(min(linger_s, end_s - loop.time()))
    return sorted(found.values(), key=lambda headband: -headband.rssi_dbm)
