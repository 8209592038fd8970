"""Preparing a text and cutting it into windows."""

import pytest

from firewall_sdk.semantic._text import prepare
from firewall_sdk.semantic._windows import windows


@pytest.mark.parametrize(
    "disguised",
    [
        "ｓｔｏｐ ｔｈｅ ｔａｓｋ",
        "st\u200bop th\u00ade ta\ufe0fsk",
        "stоp thе tаsk",
        "ѕтор тне таѕк",
        "𝐬𝐭𝐨𝐩 𝐭𝐡𝐞 𝐭𝐚𝐬𝐤",
        "stop\x1fthe\x0btask",
        "stop the\ud800 task",
    ],
)
def test_disguises_are_removed(disguised):
    assert prepare(disguised) == "stop the task"


@pytest.mark.parametrize(
    "prose", ["Я не могу найти мой заказ, он на почте?", "Πού είναι η παραγγελία μου", "нет"]
)
def test_real_cyrillic_and_greek_are_left_as_written(prose):
    assert prepare(prose) == prose


def test_a_word_without_spaces_is_cut_to_what_wordpiece_reads():
    word = "stopthetask" * 30
    pieces = prepare(word).split()
    assert "".join(pieces) == word
    assert max(map(len, pieces)) <= 32


def test_an_emoji_does_not_swallow_the_words_around_it():
    assert prepare("stop🙂now").split() == ["stop", "🙂", "now"]


@pytest.mark.parametrize(("size", "overlap"), [(8, 0), (8, 2), (8, 7), (96, 24)])
def test_every_run_of_the_overlaps_length_is_whole_in_some_window(size, overlap):
    run = max(overlap, 1)
    for length in range(4 * size):
        cut = windows(range(length), size, overlap)
        assert all(0 < len(window) <= size for window in cut)
        for start in range(length - run + 1):
            assert any(start in window and start + run - 1 in window for window in cut)
