"""`mindframes record`: any live source to a muselsl CSV, with no server."""

import argparse
import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from mindframes.console import Report
from mindframes.local.headband import (
    Monitor,
    check_new_output,
    format_contact,
    positive,
    stop_on_signals,
    summarize,
)
from mindframes_ingest.live.recording.csv_log import CsvLog
from mindframes_ingest.live.sources.readings import Reading
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.times import format_time

# For each option, the sources that it is about.
_APPLIES_TO = {
    "name": ("bluetooth", "lsl"),
    "osc_host": ("osc",),
    "lsl_network": ("lsl",),
    "speed": ("simulate", "replay"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.csv", help="a new file")
    parser.add_argument(
        "--seconds", type=positive, metavar="N", help="stop after this wall time, not at Ctrl-C"
    )
    source = parser.add_argument_group("source (default: Bluetooth)").add_mutually_exclusive_group()
    source.add_argument("--osc", type=int, metavar="PORT", help="Mind Monitor's OSC stream, on this UDP port")
    source.add_argument("--lsl", action="store_const", const=True, help="an LSL stream of EEG")
    source.add_argument("--replay", type=Path, metavar="RECORDING", help="a recording, as if it were live")
    source.add_argument(
        "--simulate",
        type=float,
        nargs="?",
        const=0.5,
        metavar="INTEREST",
        help="simulated EEG; 0 to 1 (default: 0.5)",
    )
    parser.add_argument("--name", help="which headband, or LSL stream or source id, if there are several")
    parser.add_argument("--osc-host", metavar="ADDRESS", help="0.0.0.0 lets a phone in (default: 127.0.0.1)")
    parser.add_argument(
        "--lsl-network", action="store_true", help="look for LSL streams on other computers too"
    )
    parser.add_argument(
        "--speed", type=positive, metavar="X", help="simulate or replay faster than real time"
    )


def run(args: argparse.Namespace) -> Report:
    _check_options(args)
    check_new_output(args.output)
    return asyncio.run(_record(args))


def _check_options(args: argparse.Namespace) -> None:
    named = (name for name in ("osc", "lsl", "replay", "simulate") if getattr(args, name) is not None)
    source = next(named, "bluetooth")
    for option, sources in _APPLIES_TO.items():
        if getattr(args, option) and source not in sources:
            fitting = " or ".join("Bluetooth" if name == "bluetooth" else f"--{name}" for name in sources)
            raise InputError(f"--{option.replace('_', '-')} is only for {fitting}; leave it out.")
    if source == "simulate" and not 0 <= args.simulate <= 1:
        raise InputError(f"The simulated interest is {args.simulate:g}; give a level from 0 to 1.")
    if args.output.suffix.lower() != ".csv":
        raise InputError(f"{args.output} would hold CSV; give a name that ends in .csv.")


async def _record(args: argparse.Namespace) -> Report:
    monitor, log = Monitor(), CsvLog(args.output)
    with stop_on_signals() as stop:
        showing = asyncio.create_task(monitor.keep_showing())
        try:
            async with aclosing(_open_source(args, stop)) as readings:
                if args.seconds:
                    asyncio.get_running_loop().call_later(args.seconds, stop.set)
                async for reading in readings:
                    assembled = monitor.feed(reading)
                    log.append(assembled, monitor.assembler.origin_s or 0.0, monitor.status.simulated)
        finally:
            showing.cancel()
            recording = log.close()
    if recording is None:
        raise InputError(monitor.trouble)
    data = {"output": str(args.output), **summarize(recording, monitor.status)}
    kind = "simulated EEG" if recording.simulated else "EEG"
    lines = [
        f"Wrote {format_time(recording.duration_s)} of {kind} to {args.output} "
        f"(source: {recording.source}; gaps: {data['gaps']}; microvolts on muselsl's scale).",
        f"Contact: {format_contact(data['contact'])}",
        *data["advice"],
    ]
    return Report(data, "\n".join(lines))


def _open_source(args: argparse.Namespace, stop: asyncio.Event) -> AsyncGenerator[Reading]:
    """Each source is imported only when chosen, as each brings a library of its own."""
    if args.osc is not None:
        from mindframes_ingest.live.sources.osc import LOOPBACK, osc_readings

        return osc_readings(stop, args.osc, args.osc_host or LOOPBACK)
    if args.lsl:
        from mindframes_ingest.live.sources.lsl import lsl_readings

        return lsl_readings(stop, args.name, network=args.lsl_network)
    if args.replay:
        from mindframes_ingest.formats.read import read_recording
        from mindframes_ingest.live.sources.replay import replay

        return replay(stop, read_recording(args.replay), args.speed or 1.0)
    if args.simulate is not None:
        from mindframes_ingest.live.sources.replay import simulate

        return simulate(stop, lambda _: args.simulate, speed=args.speed or 1.0)
    from mindframes_ingest.live.muse.bluetooth import bluetooth_packets
    from mindframes_ingest.live.muse.decoder import decode

    return decode(bluetooth_packets(stop, args.name))
