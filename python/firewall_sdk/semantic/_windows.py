"""Cutting a token sequence into the windows that a model reads."""

from collections.abc import Sequence


def windows(ids: Sequence[int], size: int, overlap: int) -> list[Sequence[int]]:
    """The fewest windows of at most `size` ids in which every run of `overlap` ids is whole.

    They are of equal length, give or take one, so no window is a scrap without context.
    """
    if len(ids) <= size:
        return [ids] if ids else []
    span = len(ids) - overlap
    count = -(-span // (size - overlap))
    return [ids[span * i // count : span * (i + 1) // count + overlap] for i in range(count)]
