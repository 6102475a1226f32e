"""`mindframes token`"""

import argparse

from mindframes.commands.server.options import add_server_options, settings_from
from mindframes.console import Report
from mindframes_api.sign_in import owner_token, sign_in_link


def configure(parser: argparse.ArgumentParser) -> None:
    add_server_options(parser, listens=False)


def run(args: argparse.Namespace) -> Report:
    settings = settings_from(args)
    link = sign_in_link(settings)
    return Report({"link": link, "token": owner_token(settings)}, link)
