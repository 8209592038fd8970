"""`firewall-sdk eval`."""

from argparse import Namespace

from firewall_sdk.cli._evaluation import Checkpoint, evaluate, injection_rule, load_rows
from firewall_sdk.cli._progress import Progress
from firewall_sdk.cli._setup import MODEL_FAILED, load_firewall, require_checkpoint
from firewall_sdk.cli._terminal import PASSED, print_json, printable


def run(options: Namespace) -> int:
    rows = load_rows(options.path, options.split)
    # As in the accuracy benchmark: a link alone is no injection.
    firewall = load_firewall(options, allow_data_urls=True)
    for used in sorted({row.checkpoint for row in rows}):
        require_checkpoint(firewall, used, options)
    done = 0
    progress = Progress(lambda: done / len(rows))

    def scan(text: str, checkpoint: Checkpoint) -> str | None:
        nonlocal done
        [result] = firewall.check_many([text], checkpoint)
        if result.rule_id == MODEL_FAILED:
            raise RuntimeError(f"{rows[done].location}: a model failed on this text")
        done += 1
        progress.update(done)
        return injection_rule(result)

    try:
        report = evaluate(rows, scan)
    finally:
        progress.clear()
    if options.json:
        print_json(report.to_dict())
    else:
        print(printable(report.table(), keep="\n"))
    return PASSED
