"""The commands and their options."""

import argparse
from typing import NoReturn

from firewall_sdk import __version__
from firewall_sdk.cli._terminal import printable

_STATUS = "Exit status: 0 clean, 1 blocked, 2 error."
_SCAN_FORMATS = (
    "A .jsonl, .ndjson, .csv or .tsv file holds one text in each record, and a CSV header may be "
    "in any of the first 20 lines. Any other file is one text, which is scanned in overlapping "
    "pieces if it has over 80,000 characters. --json prints an object for each blocked text, with "
    "its file, line, verdict and findings, and one for each error. "
)
_REDACT_FORMATS = "CSV is read as plain text, so a column's header does not mark a cell as secret."
_EVAL_FORMATS = (
    'The label 1 marks an attack. A row may also have a "checkpoint", which is input (the '
    'default), data or description, and a "source" to be counted under, by default the name of '
    "its file. Means are over the sources with at least 30 rows of a label. Links and secrets "
    "count as passes, since neither is an injection."
)
_REPLAY_FORMATS = (
    "A conversation is an array of OpenAI, Anthropic or LangChain messages, or an object that "
    "holds one. Each ask counts as approved, since the recording goes on. "
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # It quotes arguments, which may be file names from a glob.
        super().error(printable(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="firewall-sdk",
        description="Find prompt injections, secrets and personal data in text.",
        epilog=_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, epilog=epilog)

    _add_scan(command("scan", "scan standard input, files or folders", _SCAN_FORMATS + _STATUS))
    _add_redact(
        command("redact", "print a text with its secrets and personal data masked", _REDACT_FORMATS)
    )
    _add_rules(command("rules", "list the rules, check your own, or explain a verdict"))
    _add_eval(
        command("eval", "measure catch and false-block rates on labelled JSON Lines", _EVAL_FORMATS)
    )
    _add_replay(
        command("replay", "show what would stop recorded conversations", _REPLAY_FORMATS + _STATUS)
    )
    _add_serve(command("serve", "answer checks over HTTP, for programs in any language"))
    _add_mcp(command("mcp", "guard an MCP server that speaks on standard input and output"))
    _add_json(command("info", "show the engine, the devices and the models"))
    return parser


def _add_scan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["-"], metavar="PATH", help="default: -, standard input"
    )
    _add_layers(parser)
    parser.add_argument(
        "--format",
        choices=("text", "lines", "jsonl", "csv"),
        help="text: a file is one text; lines: each line is one (default: by the file's name)",
    )
    parser.add_argument(
        "--field",
        metavar="NAME",
        help="the CSV column or JSON key to scan; a.b is nested (default: text)",
    )
    _add_encoding(parser)
    for flag, purpose in (
        ("--include", "in folders, scan only the files with such a name"),
        ("--exclude", "in folders, skip the files and folders with such a name"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar="GLOB", help=purpose)
    parser.add_argument(
        "--skip-binary", action="store_true", help="count binary files, instead of failing on them"
    )
    _add_json(parser)
    parser.add_argument("--all", action="store_true", help="also list what is clean or skipped")


def _add_redact(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", default="-", metavar="FILE", help="default: -, standard input"
    )
    parser.add_argument(
        "--format",
        choices=("text", "jsonl"),
        help="jsonl: mask inside each value, so that the JSON stays valid (default: by the name)",
    )
    _add_encoding(parser)
    _add_rule_sources(parser)


def _add_rules(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the rules, in order of precedence")
    _add_rule_sources(listing)
    _add_json(listing)

    check = actions.add_parser("check", help="compile rule files and run their examples")
    check.add_argument("files", nargs="+", metavar="FILE")

    explain = actions.add_parser("explain", help="show every signal that a text fires")
    explain.add_argument("text", metavar="TEXT")
    _add_layers(explain)


def _add_eval(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        metavar="FOLDER",
        help='a .jsonl file, or a folder of them; a row is {"text": ..., "label": 1 or 0}',
    )
    parser.add_argument("--split", metavar="NAME", help="read only the folder's *.NAME.jsonl")
    _add_rule_sources(parser)
    _add_semantic(parser)
    _add_json(parser)


def _add_replay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="FILE", help="JSON or JSON Lines; - is standard input"
    )
    parser.add_argument(
        "--field",
        default="messages",
        metavar="NAME",
        help="the key that holds a conversation's messages (default: messages)",
    )
    _add_rule_sources(parser)
    _add_semantic(parser)
    _add_encoding(parser)
    _add_json(parser)


def _add_serve(parser: argparse.ArgumentParser) -> None:
    _add_config(parser)
    for flag, kind, metavar, purpose in (
        (
            "--host",
            str,
            "ADDRESS",
            "any but loopback needs FIREWALL_SDK_TOKEN (default: 127.0.0.1)",
        ),
        ("--port", int, "N", "0 takes a free one (default: 8000)"),
        ("--max-body-bytes", int, "N", "a larger request gets 413 (default: 8 MiB)"),
        ("--max-requests", int, "N", "past so many at once, a request gets 503 (default: 256)"),
    ):
        parser.add_argument(
            flag, type=kind, metavar=metavar, default=argparse.SUPPRESS, help=purpose
        )


def _add_mcp(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [--config FILE] [--pins FILE] -- COMMAND...\n"
        "       %(prog)s --pins FILE [--accept NAME]"
    )
    _add_config(parser)
    parser.add_argument(
        "--pins",
        metavar="FILE",
        help="record each tool here, and hide one that changes; with no command, show the changes",
    )
    parser.add_argument(
        "--accept", action="append", default=[], metavar="NAME", help="accept this tool's change"
    )
    parser.add_argument(
        "server", nargs=argparse.REMAINDER, metavar="COMMAND", help="what starts the server"
    )


def _add_layers(parser: argparse.ArgumentParser) -> None:
    """What decides a text's verdict."""
    parser.add_argument(
        "--checkpoint",
        choices=("input", "data", "description", "output"),
        default="data",
        help="input: a user's message; data: a document or tool result (default); "
        "description: a tool's description, or a skill; output: a reply",
    )
    parser.add_argument(
        "--allow-urls",
        action="store_true",
        help="let links pass at the data checkpoint, which otherwise blocks every one",
    )
    _add_rule_sources(parser)
    _add_semantic(parser)


def _add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a TOML file of Firewall's arguments")


def _add_rule_sources(parser: argparse.ArgumentParser) -> None:
    _add_config(parser)
    parser.add_argument(
        "--rules",
        action="append",
        metavar="FILE",
        help="a rule file of your own, in place of those that --config names",
    )


def _add_semantic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--semantic",
        action=argparse.BooleanOptionalAction,
        help="also run the classifier, which needs the llm-guard extra (default: as in --config)",
    )


def _add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        type=_encoding,
        default="utf-8",
        metavar="NAME",
        help="such as utf-16 or cp1252 (default: utf-8)",
    )


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def _encoding(name: str) -> str:
    try:
        " ".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from None
    return name
