"""An ask, as an MCP elicitation."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from firewall_sdk import Decision, Firewall
from firewall_sdk.mcp._contents import Json

KEY_PREFIX = "firewall-"

_LONGEST_ARGUMENT = 300
_SECRET = "S-03"


@dataclass(frozen=True)
class Question:
    """What to put to the user. Their answer goes back to `Guard.call`, under `key`."""

    key: str
    request: Json
    # For the model, where there is nobody to ask.
    notice: str

    @classmethod
    def about(cls, decision: Decision, args: Json, firewall: Firewall) -> Self:
        lines = [f"The firewall holds a call of {decision.tool}. {decision.reason}"]
        lines += [_argument(name, value, firewall) for name, value in args.items()]
        lines.append("Accept to let it run, or decline.")
        params = {
            "message": "\n".join(map(_on_one_line, lines)),
            "requestedSchema": {"type": "object", "properties": {}},
        }
        notice = (
            f"The firewall denied this tool call ({decision.rule_id}). The tool did not run. "
            "It needs the user's approval, and this client cannot ask for it: it has no "
            f"elicitation. {firewall.redact(decision.reason or '')}"
        )
        request = {"method": "elicitation/create", "params": params}
        return cls(KEY_PREFIX + decision.id, request, notice)

    @staticmethod
    def can_be_put(capabilities: object) -> bool:
        """Whether a client with these capabilities shows forms. An empty entry means yes."""
        modes = capabilities.get("elicitation") if isinstance(capabilities, Mapping) else None
        return isinstance(modes, Mapping) and ("form" in modes or "url" not in modes)

    @staticmethod
    def without_answers(params: Mapping[str, object]) -> Json:
        """A call's parameters for the server, which did not ask the firewall's questions."""
        answers = params.get("inputResponses")
        if isinstance(answers, Mapping) and any(key.startswith(KEY_PREFIX) for key in answers):
            return {key: value for key, value in params.items() if key != "inputResponses"}
        return dict(params)


def _argument(name: str, value: object, firewall: Firewall) -> str:
    """Personal data stays, since the person must see whom the call is for."""
    line = f"  {name}: {json.dumps(value, ensure_ascii=False, default=str)}"
    if any(finding.rule_id == _SECRET for finding in firewall.findings(line, "output")):
        line = firewall.redact(line)
    rest = len(line) - _LONGEST_ARGUMENT
    return f"{line[:_LONGEST_ARGUMENT]}... and {rest:,} more characters" if rest > 0 else line


def _on_one_line(text: str) -> str:
    """A stranger's value must not draw lines of its own, or turn the text around."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
