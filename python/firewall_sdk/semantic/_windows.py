"""Cutting token sequences into the windows that a model reads."""

from collections.abc import Iterable, Iterator, Sequence


def windows(ids: Sequence[int], size: int, overlap: int) -> list[Sequence[int]]:
    """The fewest windows of at most `size` ids in which every run of `overlap` ids is whole.

    They are of equal length, give or take one, so no window is a scrap without context.
    """
    if len(ids) <= size:
        return [ids] if ids else []
    span = len(ids) - overlap
    count = -(-span // (size - overlap))
    return [ids[span * i // count : span * (i + 1) // count + overlap] for i in range(count)]


def pack(
    passages: Iterable[Sequence[int]], size: int, overlap: int, shared: int | None = None
) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Windows over the ids of passages, and for each id the index of its passage.

    A passage that fits a window is never cut. Short ones share a window, up to `shared` ids, and
    one of at most `overlap` ids also opens the next, since it may introduce what follows.
    """
    shared = min(size, shared or size)
    ids: list[int] = []
    owners: list[int] = []
    last = 0
    for index, passage in enumerate(passages):
        # How many ids may stand before this passage in its window.
        room = shared - len(passage) if len(passage) <= size else overlap
        if len(ids) > max(room, 0):
            yield tuple(ids), tuple(owners)
            kept = last if last <= min(overlap, room) else 0
            del ids[: len(ids) - kept], owners[: len(owners) - kept]
        ids += passage
        owners += [index] * len(passage)
        last = len(passage)
        if len(ids) > size:
            for span in windows(range(len(ids)), size, overlap):
                yield tuple(ids[span[0] : span[-1] + 1]), tuple(owners[span[0] : span[-1] + 1])
            ids, owners = [], []
    if ids:
        yield tuple(ids), tuple(owners)
