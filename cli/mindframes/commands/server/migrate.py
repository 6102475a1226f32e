"""`mindframes migrate`"""

import argparse
from contextlib import closing

from mindframes.commands.server.options import add_server_options, settings_from
from mindframes.console import Report
from mindframes_api.catalog.database import open_catalog
from mindframes_shared.runtime.logs import configure_logs
from mindframes_shared.storage import data_folder


def configure(parser: argparse.ArgumentParser) -> None:
    add_server_options(parser, listens=False)


def run(args: argparse.Namespace) -> Report:
    settings = settings_from(args)
    configure_logs("migrate", "warning")
    data_folder.prepare(settings.data_dir)
    with closing(open_catalog(settings)) as catalog:
        revision = catalog.revision()
    return Report({"revision": revision}, f"The catalog is up to date, at revision {revision}.")
