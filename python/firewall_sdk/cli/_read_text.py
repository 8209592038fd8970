"""Plain text: a whole file as one text, or each line as one."""

from collections.abc import Iterable, Iterator

from firewall_sdk.cli._records import Record
from firewall_sdk.cli._source import BOM, MAX_TEXT_LENGTH, Source, UnreadableError, count_line_ends

# With what the last piece left over, this stays within the classifier's limit.
PIECE_LENGTH = 80_000
# Far more than a phrase, the reach of weak signals or a private key.
OVERLAP = 8_000


def read_lines(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, start=1):
        if (text := line.removeprefix(BOM).rstrip("\r\n")).strip():
            yield Record(number, text)


def read_pieces(source: Source, length: int = PIECE_LENGTH) -> Iterator[Record]:
    """The text in overlapping pieces. No cut is inside a word, which could be an encoded run."""
    line, offset, text = 1, 0, ""
    for block in source.blocks(length):
        # The next block is read before a cut, so a text of one block is never cut.
        if (end := _break_before(text, len(text), length)) > 2 * OVERLAP:
            yield Record(line, text[:end], offset)
            # A word that fills the overlap has been scanned whole.
            start = _break_before(text, end - OVERLAP, OVERLAP) or end
            line += count_line_ends(text, 0, start)
            offset += start
            text = text[start:]
        text += block if text or offset else block.removeprefix(BOM)
        if len(text) > MAX_TEXT_LENGTH:
            raise UnreadableError(line, f"over {MAX_TEXT_LENGTH:,} characters without a space")
    yield Record(line, text, offset)


def _break_before(text: str, limit: int, reach: int) -> int:
    """The start of a line shortly before `limit`, or else of a word within `reach`, or else 0."""
    if (line_end := text.rfind("\n", max(0, limit - OVERLAP // 2), limit)) >= 0:
        return line_end + 1
    return max(text.rfind(space, max(0, limit - reach), limit) for space in " \t\n") + 1
