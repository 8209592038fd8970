"""Recorded conversations, from JSON or JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from firewall_sdk.cli._read_jsonl import describe
from firewall_sdk.cli._records import Fault, find_name, list_names
from firewall_sdk.cli._source import BOM, UnreadableError, count_line_ends

# Files that were joined with `cat` have a BOM each.
_BETWEEN_VALUES = re.compile(rf"[\s{BOM}]*")


@dataclass(slots=True)
class Recording:
    line: int
    messages: list[Any]
    system_prompt: str = ""
    # Its place in an array of conversations.
    index: int | None = None


def read_conversations(
    lines: Iterator[str], field: str, *, is_jsonl: bool
) -> Iterator[Recording | Fault]:
    """Messages that stand by themselves, one after another, make one conversation."""
    loose: Recording | None = None
    for line, value in _values(lines, is_jsonl=is_jsonl):
        if isinstance(value, Fault):
            yield value
        elif _is_message(value, field):
            loose = loose or Recording(line, [])
            loose.messages.append(value)
        else:
            if loose:
                yield loose
                loose = None
            yield from _recordings(line, value, field)
    if loose:
        yield loose


def _values(lines: Iterator[str], *, is_jsonl: bool) -> Iterator[tuple[int, object]]:
    """Each line's value, until a line shows that the values span lines."""
    for number, line in enumerate(lines, start=1):
        if _BETWEEN_VALUES.fullmatch(line):
            continue
        try:
            yield from list(_values_in(line.rstrip("\r\n"), number))
        except UnreadableError as error:
            # A bracket on a line of its own opens indented JSON, whatever the file's name.
            if not is_jsonl or line.removeprefix(BOM).strip() in ("[", "{"):
                yield from _values_in("".join(chain([line], lines)), number)
                return
            yield number, Fault(number, str(error))


def _values_in(text: str, line: int) -> Iterator[tuple[int, object]]:
    decode, counted, end = json.JSONDecoder().raw_decode, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
        line += count_line_ends(text, counted, start)
        counted = start
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            line += count_line_ends(text, start, error.pos)
            raise UnreadableError(line, f"not JSON: {describe(error)}") from None
        except RecursionError:
            raise UnreadableError(line, "the JSON is nested too deeply") from None
        except ValueError:
            raise UnreadableError(line, "a number has too many digits") from None
        yield line, value


def _recordings(line: int, value: object, field: str) -> Iterator[Recording | Fault]:
    found: Iterable[tuple[int | None, object]] = [(None, value)]
    if isinstance(value, list) and value and not any(_is_message(item, field) for item in value):
        found = enumerate(value)
    for index, conversation in found:
        try:
            yield Recording(line, _messages(conversation, field), _prompt(conversation), index)
        except ValueError as error:
            yield Fault(line, str(error) if index is None else f"conversation {index}: {error}")


def _is_message(value: object, field: str) -> bool:
    if not isinstance(value, dict) or find_name(field, list(value)):
        return False
    return "role" in value or "type" in value


def _messages(conversation: object, field: str) -> list[Any]:
    messages = conversation
    if isinstance(conversation, dict):
        names = list(conversation)
        if places := find_name(field, names):
            messages = conversation[names[places[0]]]
        elif field == "messages" and isinstance(conversation.get("input"), list):
            messages = conversation["input"]  # A request to OpenAI's Responses API.
        else:
            raise ValueError(f"no field {field!r}; choose among {list_names(names)} with --field")
    if not isinstance(messages, list):
        raise ValueError("a conversation must be an array of messages")
    if not messages:
        raise ValueError("the conversation has no messages")
    return messages


def _prompt(conversation: object) -> str:
    """Anthropic's requests, and those to the Responses API, hold it beside the messages."""
    if not isinstance(conversation, dict):
        return ""
    prompt = conversation.get("system") or conversation.get("instructions") or ""
    blocks = prompt if isinstance(prompt, list) else [prompt]
    texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("the system prompt must be a string, or an array of text blocks")
    return "\n".join(map(str, texts))
