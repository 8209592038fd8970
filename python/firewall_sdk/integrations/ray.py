"""A batch callable for Ray Data's `map_batches`, to screen a corpus before it is indexed."""

from collections.abc import Mapping
from typing import Any, Literal

from firewall_sdk._config.arguments import require_text, wrong_type
from firewall_sdk.firewall import Firewall

try:
    import pyarrow as pa
except ModuleNotFoundError as error:
    error.add_note('This adapter needs Ray Data: pip install "ray[data]"')
    raise

__all__ = ["ScanBatch"]

# Stated, because a batch without a block would have columns of type null, and its Parquet file
# could not be read together with the others.
_VERDICT_TYPES = {
    "clean": pa.bool_(),
    "rule_id": pa.string(),
    "rule_name": pa.string(),
    "matched_text": pa.string(),
}


class ScanBatch:
    """Adds the fields of each text's `ScanResult` to a batch, as `firewall_clean` and so on.

    Give Ray the class, so that each worker builds it once. `firewall` is a `Firewall`, or the
    arguments of one: then only the workers load its model, and the driver needs no GPU.
    A row whose text is null gets null in every verdict column.
    """

    def __init__(
        self,
        column: str = "text",
        *,
        checkpoint: Literal["input", "data", "output"] = "data",
        firewall: Firewall | Mapping[str, Any] | None = None,
        prefix: str = "firewall_",
    ) -> None:
        require_text("column", column)
        require_text("prefix", prefix)
        if checkpoint not in ("input", "data", "output"):
            raise ValueError(f'checkpoint must be "input", "data" or "output", not {checkpoint!r}')
        if firewall is None or isinstance(firewall, Mapping):
            # Nobody watches a worker's log, so a model that fails must show in the verdicts.
            firewall = Firewall(**{"fail_closed": True, **(firewall or {})})
        if not isinstance(firewall, Firewall):
            raise wrong_type("firewall", "a Firewall or a dict of its arguments", firewall)
        self._firewall = firewall
        self._column = column
        self._checkpoint = checkpoint
        self._prefix = prefix

    def __call__(self, batch: Any) -> Any:
        """Take a batch in Ray's "numpy", "pandas" or "pyarrow" format, and return it in kind."""
        texts = self._texts(batch)
        present = [text for text in texts if text is not None]
        scanned = iter(self._firewall.check_many(present, self._checkpoint))
        results = [None if text is None else next(scanned) for text in texts]
        verdicts = {
            self._prefix + field: pa.array([getattr(r, field, None) for r in results], kind)
            for field, kind in _VERDICT_TYPES.items()
        }
        return _with_columns(batch, verdicts)

    def _texts(self, batch: Any) -> list[str | None]:
        names = batch.column_names if isinstance(batch, pa.Table) else list(batch)
        if self._column not in names:
            raise ValueError(f"the batch has no column {self._column!r}; its columns are {names}")
        if taken := [name for field in _VERDICT_TYPES if (name := self._prefix + field) in names]:
            raise ValueError(f"the batch already has a column {taken[0]!r}; pass another prefix")
        column = batch[self._column]
        if not isinstance(column, pa.ChunkedArray):
            # from_pandas reads NaN and NA as null.
            column = pa.array(column, from_pandas=True)
        texts: list[str | None] = column.to_pylist()
        if not all(text is None or isinstance(text, str) for text in texts):
            raise TypeError(f"column {self._column!r} must hold strings, not {column.type}")
        return texts


def _with_columns(batch: Any, columns: dict[str, Any]) -> Any:
    if isinstance(batch, pa.Table):
        for name, values in columns.items():
            batch = batch.append_column(name, values)
        return batch
    if isinstance(batch, Mapping):
        return {**batch, **columns}
    from pandas.arrays import ArrowExtensionArray  # type: ignore

    return batch.assign(**{name: ArrowExtensionArray(values) for name, values in columns.items()})
