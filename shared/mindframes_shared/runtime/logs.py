"""Structured logs on standard error: JSON lines, or plain ones on a terminal."""

import logging
import sys

import structlog


def configure_logs(service: str, level: str) -> None:
    common: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        lambda _logger, _method, event: {"service": service, **event},
        # Plain tracebacks: the rich ones show local variables, which may hold tokens.
        structlog.processors.format_exc_info,
    ]
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=common))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("mindframes").setLevel(level.upper())
    structlog.configure(
        [structlog.stdlib.filter_by_level, *common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda: logging.getLogger("mindframes"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
