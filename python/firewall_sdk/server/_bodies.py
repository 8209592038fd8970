"""Reads a request's JSON within the limits, and writes an answer's."""

import asyncio
import json
import math
from collections.abc import Mapping
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

from fastapi import Response
from pydantic import TypeAdapter, ValidationError
from starlette.types import Receive, Scope

from firewall_sdk import Decision
from firewall_sdk.server import _limits
from firewall_sdk.server._refusal import Refusal, shown, without_quotations

_Shape = TypeVar("_Shape")

_DECISION_FIELDS = [field.name for field in fields(Decision)]
_values_of = attrgetter(*_DECISION_FIELDS)


async def read_body(scope: Scope, receive: Receive, most_bytes: int) -> bytes:
    for name, value in scope["headers"]:
        if name == b"content-length" and int(value) > most_bytes:
            raise _too_large(most_bytes)
    chunks, size, has_more = [], 0, True
    try:
        async with asyncio.timeout(_limits.BODY_SECONDS):
            while has_more:
                event = await receive()
                if event["type"] != "http.request":
                    raise Refusal(400, "the connection closed before the body ended")
                chunks.append(event.get("body", b""))
                size, has_more = size + len(chunks[-1]), event.get("more_body", False)
                if size > most_bytes:
                    raise _too_large(most_bytes)
    except TimeoutError:
        raise Refusal(408, f"the body took more than {_limits.BODY_SECONDS} seconds") from None
    return b"".join(chunks)


def _too_large(most_bytes: int) -> Refusal:
    return Refusal(413, f"the body is larger than {most_bytes:,} bytes")


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError
    return value


# Not pydantic's parser, which refuses the half of an emoji that JavaScript's `slice` can leave.
_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def parse(body: bytes, shape: TypeAdapter[_Shape]) -> _Shape:
    try:
        data = _decode(body.decode().removeprefix("\ufeff"))
        is_too_deep = body.count(b"[") + body.count(b"{") > _limits.DEPTH and _is_too_deep(data)
    except UnicodeDecodeError as error:
        raise Refusal(400, f"the body is not UTF-8, at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise Refusal(400, f"the body is not JSON: {error}") from None
    except ValueError:
        raise Refusal(400, "the body holds a number that is too large, or not a number") from None
    except RecursionError:
        is_too_deep = True
    if is_too_deep:
        raise Refusal(400, f"the body is nested more than {_limits.DEPTH} levels deep")
    try:
        return shape.validate_python(data)
    except ValidationError as error:
        raise Refusal(422, _first_fault(error)) from None


def _is_too_deep(data: object) -> bool:
    level = [data]
    for _ in range(_limits.DEPTH):
        level = [
            child
            for node in level
            if isinstance(node, list | dict)
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, list | dict)
        ]
    return bool(level)


def _first_fault(error: ValidationError) -> str:
    fault = error.errors(include_url=False, include_input=False)[0]
    if fault["type"] in ("union_tag_invalid", "union_tag_not_found"):
        return "checkpoint: should be input, data, description, tool_call or output"
    place = ".".join(str(step) if isinstance(step, int) else shown(step) for step in fault["loc"])
    return f"{place or 'the body'}: {without_quotations(fault['msg'])}"


def fields_of(decision: Decision) -> dict[str, Any]:
    shown = dict(zip(_DECISION_FIELDS, _values_of(decision), strict=True))
    shown["findings"] = [vars(finding) for finding in decision.findings]
    return shown


_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def answer(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(_encode(data), status, headers, "application/json")
