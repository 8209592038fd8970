"""`firewall-sdk serve`."""

from argparse import Namespace

from firewall_sdk import Firewall, logger
from firewall_sdk.cli._terminal import PASSED
from firewall_sdk.server import serve

_SERVICE_OPTIONS = ("host", "port", "max_body_bytes", "max_requests")


def run(options: Namespace) -> int:
    logger.setup_logging("INFO", None)
    if options.config is None:
        firewall = Firewall(tools="auto")
    else:
        firewall = Firewall.from_config(options.config)
    serve(firewall, **{name: vars(options)[name] for name in _SERVICE_OPTIONS if name in options})
    return PASSED
