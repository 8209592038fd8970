"""Conversations in the one form that trace policies read."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from firewall_sdk._messages.content import text_of
from firewall_sdk._messages.entries import Entry, history_entries, result_of
from firewall_sdk._messages.tools import is_result

__all__ = ["normalize_trace"]


def normalize_trace(trace: Sequence[Any]) -> list[dict[str, Any]]:
    """Turn a `snapshot_trace` result, or the history itself, into OpenAI chat messages.

    Every `content` is a `str` and every `arguments` a dict. The argument is not changed.
    """
    entries = history_entries("trace", trace)
    return [message for entry in entries for message in _chat_messages(entry)]


def _chat_messages(entry: Entry) -> Iterator[Entry]:
    if entry["role"] == "assistant":
        message = {"role": "assistant", "content": entry["content"]}
        if "tool_calls" in entry:
            message["tool_calls"] = [_function_call(call) for call in entry["tool_calls"]]
        yield message
        yield from entry.get("tool_results", ())
    elif isinstance(entry["content"], str):
        yield entry
    else:
        for are_results, blocks in groupby(entry["content"], is_result):
            if are_results:
                yield from map(result_of, blocks)
            else:
                yield {"role": entry["role"], "content": text_of(list(blocks))}


def _function_call(call: Entry) -> Entry:
    function = {"name": call["name"], "arguments": call["arguments"]}
    namespace = {"namespace": call["namespace"]} if "namespace" in call else {}
    return {"id": call["id"], "type": "function", "function": function, **namespace}
