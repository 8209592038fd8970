"""The entries of mails, database rows and tables, under the names that may mark a secret."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

Entries: TypeAlias = Iterator[tuple[object, object]]

# A cell has a row's name and a column's, and is read under one. This only chooses which.
_MAY_NAME_A_SECRET = re.compile("key|secret|token|pass|pwd|auth|credential", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/=\r\n]*")


def mail_entries(mail: Any) -> Entries:
    """Headers and bodies as a mail program shows them. Of pictures and the like, the headers."""
    headers = [(name, _header_text(value)) for name, value in mail.items()]
    bodies = {"preamble": mail.preamble, "body": _body(mail), "epilogue": mail.epilogue}
    return each_name_once([*headers, *((name, text) for name, text in bodies.items() if text)])


def row_entries(row: Any) -> Entries:
    names = row._fields if hasattr(row, "_fields") else row.keys()
    # SQLAlchemy leaves out the names of columns that have none.
    return each_name_once(
        zip(names, row, strict=True) if len(names) == len(row) else enumerate(row)
    )


def pandas_frame_entries(frame: Any) -> Entries:
    labels = frame.index.tolist()
    if any(map(_may_name_a_secret, labels)):
        return each_name_once(frame.items())
    columns = [(_column_name(name), column.tolist()) for name, column in frame.items()]
    if labels != list(range(len(labels))):
        columns.insert(0, (frame.index.name or "index", labels))
    return each_name_once(columns)


def pandas_series_entries(series: Any) -> Entries:
    if _may_name_a_secret(series.name):
        return pandas_frame_entries(series.to_frame())
    return each_name_once(series.items())


def each_name_once(entries: Iterable[tuple[object, object]]) -> Entries:
    """The values of a repeated name become a list, so that a copy as a dict loses none."""
    values = defaultdict(list)
    for name, value in entries:
        values[name].append(value)
    return ((name, found[0] if len(found) == 1 else found) for name, found in values.items())


def _may_name_a_secret(name: object) -> bool:
    return isinstance(name, str) and _MAY_NAME_A_SECRET.search(name) is not None


def _column_name(name: object) -> object:
    return " ".join(map(str, name)) if isinstance(name, tuple) else name


def _header_text(value: object) -> str:
    from email.headerregistry import HeaderRegistry  # Slow to import, and seldom needed.

    unfolded = re.sub(r"[\r\n]", "", str(value))
    return str(HeaderRegistry(use_default_map=False)("", unfolded))


def _body(mail: Any) -> object:
    stored = mail.get_payload()
    if mail.is_multipart() or not stored:
        return stored
    encoding = str(mail["Content-Transfer-Encoding"]).strip().lower()
    content = mail.get_payload(decode=True)
    if encoding == "base64" and not _BASE64.fullmatch(stored):
        return [stored, _decoded(mail, content)]
    # A mail that was parsed from a str is text already, whose letters `decode` turns to escapes.
    if not stored.isascii() and content == stored.encode("raw-unicode-escape"):
        return stored
    return _decoded(mail, content)


def _decoded(mail: Any, content: bytes) -> str | None:
    is_text = mail.get_content_maintype() == "text"
    try:
        return content.decode(mail.get_content_charset("utf-8"), "replace" if is_text else "strict")
    except (LookupError, ValueError):
        return content.decode("utf-8", "replace") if is_text else None
