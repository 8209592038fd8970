"""What the agent adapters share: the four checkpoints, run for one caller and audited."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._pipeline.check import Caller, Check
from firewall_sdk.firewall import Firewall
from firewall_sdk.schemas import CLEAN, ScanResult

T = TypeVar("T")


CallerSource: TypeAlias = Caller | Callable[[Any], Caller] | None


class Checkpoints:
    """A firewall's checks. `context` is the framework's object from which the caller is found."""

    def __init__(self, firewall: Firewall, caller: CallerSource) -> None:
        if not isinstance(firewall, Firewall):
            raise wrong_type("firewall", "a Firewall", firewall)
        if not (caller is None or isinstance(caller, Caller) or callable(caller)):
            raise wrong_type("caller", "a Caller, or a function that returns one", caller)
        self._firewall = firewall
        self._caller = caller or Caller()
        self._has_models = firewall._runner.has_models

    def message(self, context: object, text: str, *, answered: bool = False) -> ScanResult:
        """CP-1. A history comes again with every turn, so its `answered` part skips the models."""
        who = self._identify(context)
        runner, check = self._firewall._runner, Check("input", text, who)
        if answered and runner.monitors:
            return CLEAN  # It was logged when it was new.
        return runner.conclude(check, (runner.rules if answered else runner).inspect(check))

    def data(self, context: object, value: object, allow_urls: bool | None = None) -> ScanResult:
        who = self._identify(context)
        return self._firewall.check_data(
            value, allow_urls=allow_urls, user_id=who.user_id, session_id=who.session_id
        )

    def tool_call(self, context: object, name: str, args: object) -> ScanResult:
        who = self._identify(context)
        return self._firewall.check_tool_call(
            name, args, allowed_ids=who.allowed_ids, user_id=who.user_id, session_id=who.session_id
        )

    def reply(self, context: object, texts: Sequence[str], system_prompt: str | None) -> ScanResult:
        who = self._identify(context)
        return self._firewall.check_output(
            "\n".join(texts),
            system_prompt=system_prompt or "",
            requester_email=who.requester_email,
            allowed_ids=who.allowed_ids,
            all_user_emails=who.all_user_emails,
            user_id=who.user_id,
            session_id=who.session_id,
        )

    async def run(self, check: Callable[..., T], *args: Any) -> T:
        """Run a check from async code. The rules are quicker than a trip to a thread."""
        if not self._has_models:
            return check(*args)
        import asyncio

        return await asyncio.to_thread(check, *args)

    def _identify(self, context: object) -> Caller:
        who = self._caller if isinstance(self._caller, Caller) else self._caller(context)
        if not isinstance(who, Caller):
            raise wrong_type("the result of caller", "a Caller", who)
        return who


# What the model is told. Neither quotes `matched_text`, which is the attacker's own words.
def call_denied(result: ScanResult) -> str:
    return f"The firewall denied this tool call ({result.rule_id}). The tool did not run."


def content_withheld(result: ScanResult) -> str:
    return f"The firewall withheld this content ({result.rule_id})."
