"""One text, call or result of a message."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias

from firewall_sdk._messages.readings import Reading

Kind: TypeAlias = Literal["system", "user", "reply", "call", "result", "context", "description"]


@dataclass(frozen=True, slots=True)
class Part:
    kind: Kind
    # A text; a call's arguments, or their str if it is no JSON object; or the text or structure
    # of a result or document. A result of several blocks is a list with an item for each.
    value: Any
    # The tool, where the message says it. In a namespace it is "namespace.name".
    name: str | None
    call_id: str | None
    reading: Reading = field(repr=False, compare=False)
    namespace: str | None = None
    # A "reply" that is the model's thinking, and not its answer.
    is_reasoning: bool = False
    # `value` has a line break between a user's text blocks. Where one of them may cut a word in
    # two, this is the same text without those breaks, and has to be checked too.
    unbroken: str | None = None

    @classmethod
    def of(
        cls,
        kind: Kind,
        reading: Reading,
        name: object = None,
        call_id: object = None,
        namespace: str | None = None,
    ) -> Self:
        tool = None if name is None else f"{namespace}.{name}" if namespace else str(name)
        call = None if call_id is None else str(call_id)
        return cls(kind, reading.value, tool, call, reading, namespace)
