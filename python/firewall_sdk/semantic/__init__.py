"""The model-backed layers. Private: use `llm_guard`, `IntentGate` or `Firewall(semantic=True)`."""

__all__: list[str] = []
