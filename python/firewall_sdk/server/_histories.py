"""The history of each recent LiteLLM call, since LiteLLM sends none with the model's response."""

import json
from hashlib import sha256
from threading import Lock

from cachetools import TTLCache

from firewall_sdk.server import _limits
from firewall_sdk.server._shapes import GuardrailRequest, Record

# More than the cache needs for an entry's key and links.
_ENTRY_BYTES = 1024


class Histories:
    """Kept as JSON, so that the bound is one on memory. Reading one does not remove it, because
    a stream is checked several times."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._cache: TTLCache[bytes, bytes] = TTLCache(
            _limits.HISTORY_BYTES,
            _limits.HISTORY_SECONDS,
            getsizeof=lambda history: len(history) + _ENTRY_BYTES,
        )

    def keep(self, request: GuardrailRequest, messages: list[Record]) -> None:
        if key := _key(request):
            history = json.dumps(messages).encode()
            with self._lock:
                self._cache.pop(key, None)
                if self._cache.getsizeof(history) <= self._cache.maxsize:
                    self._cache[key] = history

    def find(self, request: GuardrailRequest) -> list[Record] | None:
        with self._lock:
            history = self._cache.get(_key(request))
        return None if history is None else json.loads(history)


def _key(request: GuardrailRequest) -> bytes:
    """A client of LiteLLM can choose a call's id, so an id holds only under that client's key."""
    if not (call_id := request.get("litellm_call_id")):
        return b""
    client = (request.get("request_data") or {}).get("user_api_key_hash")
    return sha256(json.dumps([client, call_id]).encode()).digest()
