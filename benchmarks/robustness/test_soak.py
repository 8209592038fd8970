"""The soak tells a leak from the warm-up of the patterns."""

import math

import pytest

from benchmarks.robustness import soak

MB = 1 << 20


@pytest.mark.parametrize(("leak_per_round", "fails"), [(0, False), (3 * MB, True)])
def test_a_leak_shows_through_a_large_warm_up(leak_per_round, fails):
    rounds = range(1, soak.ROUNDS + 1)
    resident = [int(12 * MB * math.log2(done)) + leak_per_round * done for done in rounds]
    assert (soak.growth_past_warm_up(resident) > soak.MOST_EXCESS) == fails


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_planted_leak_fails_the_soak(monkeypatch):
    leaked = []
    monkeypatch.setattr(soak, "cases", lambda: [(lambda: leaked.append(b"x" * 50_000), None)])
    monkeypatch.setattr("sys.argv", ["soak", "--scans", "1280"])
    with pytest.raises(SystemExit, match="memory leaks"):
        soak.main()
