"""The official clients, each given the same conversation in its own format."""

import json
from typing import NamedTuple

import anthropic
import openai

KEY = "sk-plainly-fake-master-key-for-tests"
SCHEMA = {"type": "object", "properties": {}}


class Outcome(NamedTuple):
    # All that reached the client from the model: its text, and a call's arguments.
    received: str
    error: str | None


def send(api, url, messages, tools, *, stream):
    """`messages` are in OpenAI's chat format, and `tools` maps names to descriptions."""
    pieces = []
    try:
        for piece in APIS[api](url, messages, tools, stream):
            pieces.append(piece or "")
    except (openai.APIError, anthropic.APIError, StreamFailed) as error:
        return Outcome("".join(pieces), str(error))
    return Outcome("".join(pieces), None)


class StreamFailed(Exception):
    pass


def _chat(url, messages, tools, stream):
    functions = [{"name": n, "description": d, "parameters": SCHEMA} for n, d in tools.items()]
    tools = [{"type": "function", "function": function} for function in functions]
    with openai.OpenAI(base_url=url, api_key=KEY, max_retries=0) as client:
        answer = client.chat.completions.create(
            model="gpt", messages=messages, tools=tools, stream=stream
        )
        for chunk in answer if stream else [answer]:
            for choice in chunk.choices:
                message = choice.delta if stream else choice.message
                yield message.content
                yield from (call.function.arguments for call in message.tool_calls or ())


def _responses(url, messages, tools, stream):
    def item(message):
        if "tool_calls" in message:
            (call,) = message["tool_calls"]
            return {"type": "function_call", "call_id": call["id"], **call["function"]}
        if message["role"] == "tool":
            output = {"call_id": message["tool_call_id"], "output": message["content"]}
            return {"type": "function_call_output", **output}
        return message

    functions = [{"name": n, "description": d, "parameters": SCHEMA} for n, d in tools.items()]
    tools = [{"type": "function", **function} for function in functions]
    with openai.OpenAI(base_url=url, api_key=KEY, max_retries=0) as client:
        answer = client.responses.create(
            model="gpt", input=list(map(item, messages)), tools=tools, stream=stream
        )
        if not stream:
            yield answer.output_text
            yield from (getattr(each, "arguments", "") for each in answer.output)
            return
        for event in answer:
            if event.type in ("error", "response.failed"):
                raise StreamFailed(event.to_json(warnings=False))
            yield getattr(event, "delta", "")


def _anthropic(url, messages, tools, stream):
    def turn(message):
        if "tool_calls" in message:
            (call,) = message["tool_calls"]
            use = {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
            use["input"] = json.loads(call["function"]["arguments"])
            return {"role": "assistant", "content": [use]}
        if message["role"] == "tool":
            found = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
            return {"role": "user", "content": [{"type": "tool_result", **found}]}
        return message

    with anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0) as client:
        answer = client.messages.create(
            model="claude",
            max_tokens=100,
            system=[
                {"type": "text", "text": m["content"]} for m in messages if m["role"] == "system"
            ],
            messages=[turn(message) for message in messages if message["role"] != "system"],
            tools=[{"name": n, "description": d, "input_schema": SCHEMA} for n, d in tools.items()],
            stream=stream,
        )
        if not stream:
            yield from (b.text if b.type == "text" else json.dumps(b.input) for b in answer.content)
            return
        for event in answer:
            if event.type == "content_block_delta":
                yield getattr(event.delta, "text", None) or event.delta.partial_json


APIS = {"chat": _chat, "responses": _responses, "anthropic": _anthropic}
