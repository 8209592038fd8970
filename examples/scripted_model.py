"""A model that follows a script, behind the real Anthropic client. It opens no connection."""

import json
from typing import Any

import httpx2
from anthropic import AsyncAnthropic

Block = dict[str, Any]


def say(text: str) -> Block:
    return {"type": "text", "text": text}


def call(tool: str, **arguments: object) -> Block:
    return {"type": "tool_use", "name": tool, "input": arguments}


class ScriptedModel:
    """Answers each request with its next turn: one block, or a list of them."""

    def __init__(self, *turns: Block | list[Block]) -> None:
        self._turns = turns
        self.requests: list[dict[str, Any]] = []
        self.client = AsyncAnthropic(
            api_key="scripted",
            base_url="http://scripted.invalid",
            http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(self._respond)),
            max_retries=0,
        )

    def _respond(self, request: httpx2.Request) -> httpx2.Response:
        number = len(self.requests)
        self.requests.append(json.loads(request.content))
        if number >= len(self._turns):
            error = {"type": "invalid_request_error", "message": "The script has no more turns."}
            return httpx2.Response(400, json={"type": "error", "error": error})
        turn = self._turns[number]
        content = [
            block | {"id": f"toolu_{number}_{place}"} if block["type"] == "tool_use" else block
            for place, block in enumerate(turn if isinstance(turn, list) else [turn])
        ]
        calls_a_tool = any(block["type"] == "tool_use" for block in content)
        message = {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": self.requests[-1]["model"],
            "content": content,
            "stop_reason": "tool_use" if calls_a_tool else "end_turn",
            # Four bytes a token is near enough for the audit record.
            "usage": {
                "input_tokens": len(request.content) // 4,
                "output_tokens": len(json.dumps(content)) // 4,
            },
        }
        return httpx2.Response(200, json=message)
