"""Keeps Invariant's detectors from sending a trace away, prompting, or ending the process."""

from collections.abc import Mapping

from invariant.analyzer import extras

# `semgrep` downloads its rules. The others send text to OpenAI.
_REMOTE = frozenset(
    {"llm", "llm_confirm", "is_similar", "embedding_similarity", "_semantic_contains", "semgrep"}
)
# Without its packages, each of these offers to run pip on a terminal, and then calls `sys.exit`.
_EXTRAS = {
    "_pii_detect": extras.presidio_extra,
    "moderated": extras.transformers_extra,
    "prompt_injection": extras.transformers_extra,
}


class DetectorError(ValueError):
    """Its message holds nothing from the trace, so it may be logged."""


def require_local(function: object) -> None:
    if (name := _detector_name(function)) in _REMOTE:
        raise DetectorError(f"{name}() uses an outside service, and traces stay in this process")


def require_callable(function: object, options: Mapping[str, object]) -> None:
    require_local(function)
    name = _detector_name(function)
    if name == "moderated" and options.get("model") == "OpenAI":
        raise DetectorError('moderated(model="OpenAI") uses an outside service')
    if name in _EXTRAS and not _EXTRAS[name].is_available():
        packages = " and ".join(p.package_name for p in _EXTRAS[name].packages.values())
        raise DetectorError(f"a detector in this rule needs {packages} installed")


def _detector_name(function: object) -> str:
    # By name: Invariant's linker runs a module anew for each import, so identities differ.
    function = getattr(function, "func", function)
    is_invariants = str(getattr(function, "__module__", "")).partition(".")[0] == "invariant"
    return getattr(function, "__name__", "") if is_invariants else ""
