"""Runs the Python blocks of one Markdown page, in order, as one program.

    run_page.py [--more-keys] PAGE [MODULE...]

Top-level `await` works. A `text` block directly after a Python block is what it must print, and
a `json` block there is the records that it must log, which with --more-keys may have further keys.
A comment on the line before a fence changes what happens to the block:

    <!-- file: acme.toml -->           it is written to that file
    <!-- requires: langchain, ray -->  it runs only if those modules are named
    <!-- not run: needs a GPU -->      it is only compiled
"""

import argparse
import ast
import asyncio
import contextlib
import inspect
import io
import json
import re
import sys
import textwrap
import types
from dataclasses import dataclass
from pathlib import Path

FENCED_BLOCK = re.compile(
    r"(?:^ *<!-- (?P<directive>file|requires|not run): (?P<argument>[^\n]*?) -->\n+)?"
    r"^ *(?P<fence>`{3,})(?P<language>\w*)\n(?P<body>.*?)^ *(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    language: str
    body: str
    line: int
    directive: str | None
    argument: str | None
    output: "Block | None" = None


def read_blocks(markdown):
    blocks, previous_end = [], 0
    for match in FENCED_BLOCK.finditer(markdown):
        line = markdown.count("\n", 0, match.start("body"))
        body = textwrap.dedent(match["body"])
        block = Block(match["language"], body, line, match["directive"], match["argument"])
        adjacent = blocks and not markdown[previous_end : match.start()].strip()
        if adjacent and block.language in ("text", "json") and not block.directive:
            blocks[-1].output = block
        blocks.append(block)
        previous_end = match.end()
    return blocks


def should_run(block, modules):
    if block.directive == "requires":
        return set(re.findall(r"[\w.]+", block.argument)) <= modules
    return block.directive != "not run"


def compile_block(block, page):
    # The padding gives tracebacks the page's own line numbers.
    source = "\n" * block.line + block.body
    return compile(source, str(page), "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def run_code(code, namespace, runner):
    """Returns what the code wrote to stdout and to stderr."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        pending = eval(code, namespace)
        if inspect.iscoroutine(pending):
            runner.run(pending)
    return out.getvalue(), err.getvalue()


def records(text):
    """The JSON objects in the text, without the values that differ in each run."""
    found = []
    while text := text.lstrip():
        record, end = json.JSONDecoder().raw_decode(text)
        found.append(record | dict.fromkeys(record.keys() & {"timestamp", "decision_id"}))
        text = text[end:]
    return found


def same_records(written, shown, more_keys):
    if more_keys and len(written) == len(shown):
        return all(new.items() >= old.items() for new, old in zip(written, shown, strict=True))
    return written == shown


def check_output(shown, out, err, page, more_keys):
    if shown.language == "text":
        written, same = out, out.strip() == shown.body.strip()
    else:
        written, same = err, same_records(records(err), records(shown.body), more_keys)
    if not same:
        sys.exit(f"{page}:{shown.line} shows\n{shown.body}but the code wrote\n{written}")


def run_page(page, modules, more_keys, namespace):
    runner = asyncio.Runner()
    for block in read_blocks(page.read_text(encoding="utf-8")):
        if block.directive == "file":
            Path(block.argument).parent.mkdir(parents=True, exist_ok=True)
            Path(block.argument).write_text(block.body, encoding="utf-8")
        elif block.language == "python":
            code = compile_block(block, page)
            if should_run(block, modules):
                out, err = run_code(code, namespace, runner)
                if block.output:
                    check_output(block.output, out, err, page, more_keys)
    runner.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--more-keys", action="store_true")
    parser.add_argument("page", type=Path)
    parser.add_argument("modules", nargs="*")
    options = parser.parse_args()
    # A page is a script in the current folder: its classes and functions can be pickled.
    sys.path[0] = str(Path.cwd())
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    run_page(options.page, set(options.modules), options.more_keys, vars(program))
