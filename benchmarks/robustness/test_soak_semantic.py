"""The soak sees a planted leak of 64 MB, wherever that is allocated."""

import pytest

from benchmarks.robustness import soak_semantic

ROUNDS = 8


@pytest.mark.parametrize(
    ("size", "seen_in"), [(None, []), (100, ["small Python objects"]), (50_000, ["MB allocated"])]
)
def test_a_leak_fails_the_soak(size, seen_in, monkeypatch, capsys):
    leaked, warmup = [], soak_semantic.llm_guard.warmup

    def leaking_warmup(**options):
        if size:
            leaked.append([bytes(size) for _ in range(8_000_000 // size)])
        warmup(**options)

    monkeypatch.setattr(soak_semantic.llm_guard, "warmup", leaking_warmup)
    monkeypatch.setattr(
        soak_semantic, "requests", lambda: [(soak_semantic.llm_guard.scan_input, "Hello")]
    )
    monkeypatch.setattr(soak_semantic, "CONCURRENT_REQUESTS", 10)
    monkeypatch.setattr(soak_semantic, "FULL_ROUNDS", ROUNDS)
    monkeypatch.setattr("sys.argv", ["soak_semantic"])
    assert soak_semantic.main() == bool(size)
    lines = capsys.readouterr().out.splitlines()
    assert {line.partition(":")[0] for line in lines if line.endswith("a leak")} >= set(seen_in)
