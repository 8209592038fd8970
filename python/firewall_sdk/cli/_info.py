"""`firewall-sdk info`."""

import platform
from argparse import Namespace

from firewall_sdk import __version__, engine_info, llm_guard
from firewall_sdk.cli._terminal import PASSED, print_json, print_table


def run(options: Namespace) -> int:
    engine, models = engine_info(), llm_guard.inventory()
    python = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    if options.json:
        print_json({"version": __version__, "python": python, "engine": engine, **models})
        return PASSED
    classifier, embedder = models["classifier"], models["embedder"]
    reason = f" ({engine['fallback_reason']})" if engine["fallback_reason"] else ""
    no_devices = 'none; for the models, run pip install ".[llm-guard]" in the source folder'
    print_table(
        [
            ("version", __version__),
            ("python", python),
            ("engine", f"{engine['engine']} {engine['version']}{reason}"),
            ("rules", str(engine["rules"])),
            ("devices", ", ".join(models["devices"]) or no_devices),
            ("classifier", f"{classifier['path']} ({classifier['bytes'] / 1e6:.0f} MB)"),
            ("embedder", f"{embedder['name']} ({embedder['path'] or 'not downloaded'})"),
        ]
    )
    return PASSED
