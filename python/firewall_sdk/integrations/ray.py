"""A batch callable for Ray Data's `map_batches`, to screen a corpus before it is indexed."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from firewall_sdk.firewall import Firewall

try:
    import pyarrow as pa
except ModuleNotFoundError as error:
    error.add_note('This adapter needs Ray Data: pip install "ray[data]"')
    raise

__all__ = ["ScanBatch"]

_Checkpoint: TypeAlias = Literal["input", "data", "description", "output"]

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
        checkpoint: _Checkpoint = "data",
        firewall: Firewall | Mapping[str, Any] | None = None,
        prefix: str = "firewall_",
    ) -> None:
        for name, value in (("column", column), ("prefix", prefix)):
            if not isinstance(value, str):
                raise TypeError(f"{name} must be a str, not {type(value).__name__}")
        if checkpoint not in (known := get_args(_Checkpoint)):
            raise ValueError(f"checkpoint must be one of {', '.join(known)}, not {checkpoint!r}")
        if firewall is None or isinstance(firewall, Mapping):
            # Nobody watches a worker's log, so a model that fails must show in the verdicts.
            firewall = Firewall(**{"fail_closed": True, **(firewall or {})})
        if not isinstance(firewall, Firewall):
            expected = "a Firewall or a dict of its arguments"
            raise TypeError(f"firewall must be {expected}, not {type(firewall).__name__}")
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
