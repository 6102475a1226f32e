"""`mindframes restore IN`"""

import argparse
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from mindframes.commands.server.backup import PIPE, in_words
from mindframes.commands.server.options import (
    add_server_options,
    settings_from,
    store_errors_as_refusals,
    whereabouts,
)
from mindframes.console import Report
from mindframes_api.backup.restore import restore_backup
from mindframes_shared.runtime.logs import configure_logs
from mindframes_shared.storage import data_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="what `backup` wrote, or - for standard input")
    add_server_options(parser, listens=False)


@store_errors_as_refusals()
def run(args: argparse.Namespace) -> Report:
    settings = settings_from(args)
    configure_logs("restore", "warning")
    with nullcontext(sys.stdin.buffer) if args.input == PIPE else args.input.open("rb") as source:
        data_folder.prepare(settings.data_dir)
        counts = restore_backup(settings, source)
    text = f"Restored {in_words(counts)} to {whereabouts(settings)}."
    if data_folder.is_served(settings.data_dir):
        text += " Restart the server, so that it takes the backup's token."
    return Report(asdict(counts), text)
