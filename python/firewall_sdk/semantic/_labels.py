"""Which of a classifier's classes mean an injection."""

import re

from firewall_sdk.semantic._errors import UnclearLabelsError

_ATTACK_LABELS = frozenset(
    {"INJECTION", "PROMPTINJECTION", "JAILBREAK", "MALICIOUS", "UNSAFE", "ATTACK"}
)


def attack_classes(id2label: object, model: object) -> list[int]:
    """The classes that a config's `id2label` names as attacks. Position is never guessed from."""
    labels = id2label if isinstance(id2label, dict) else {}
    names = {str(index): re.sub(r"[\W_]", "", str(name)).upper() for index, name in labels.items()}
    attacks = [index for index in range(len(names)) if names.get(str(index)) in _ATTACK_LABELS]
    if not attacks or len(attacks) == len(names) > 1:
        raise UnclearLabelsError(
            f"the labels of {model} are {list(labels.values()) or 'missing'}, which does not tell "
            "an injection from safe text. Name the classes in its config.json, in the model's own "
            'order, as in "id2label": {"0": "SAFE", "1": "INJECTION"}'
        )
    return attacks
