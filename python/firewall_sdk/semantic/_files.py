"""Finding a model's files, in a folder or on the Hugging Face hub."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

ModelPath: TypeAlias = str | os.PathLike[str]
# Takes a file's name within the model, and returns its place on disk if the model has it.
_Fetch: TypeAlias = Callable[[str], Path | None]

FLOAT_GRAPHS = ("model.onnx", "onnx/model.onnx")
QUANTIZED_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx")

BUNDLED_CLASSIFIER = Path(__file__).with_name("weights")
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?", re.ASCII)


@dataclass(frozen=True)
class ModelFiles:
    """Equal only while the files are unchanged, so it can key a cache of loaded models."""

    graph: Path
    gpu_graph: Path
    tokenizer: Path
    config: Path | None
    modified: tuple[int, ...]

    def read_config(self) -> dict[str, Any]:
        if self.config is None:
            return {}
        try:
            config = json.loads(self.config.read_bytes())
        except ValueError as error:
            raise ValueError(f"{self.config} is not JSON: {error}") from None
        if not isinstance(config, dict):
            raise ValueError(f"{self.config} must hold a JSON object")
        return config


def hub_id(model: ModelPath) -> tuple[str, str | None] | None:
    """The repository and revision in "owner/name@revision", unless a folder has that name."""
    if isinstance(model, str) and not Path(model).exists() and (match := _HUB_ID.fullmatch(model)):
        return match[1], match[2]
    return None


def local_path(model: ModelPath) -> Path:
    path = Path(model).expanduser().absolute()
    if not path.exists():
        raise FileNotFoundError(f"there is no model at {path}")
    return path


def find_model(model: ModelPath, graph_names: Sequence[str]) -> ModelFiles:
    """The files of a hub id, a folder or one `.onnx` file. Earlier `graph_names` are preferred."""
    if hub_id(model):
        with _no_progress_bars():
            return _download(model, graph_names)
    folder = local_path(model)
    if folder.is_file():
        folder, graph_names = folder.parent, [folder.name]
        if folder.name == "onnx":
            folder, graph_names = folder.parent, [f"onnx/{graph_names[0]}"]
    return _collect(model, lambda name: _existing(folder / name), graph_names)


def _collect(model: ModelPath, fetch: _Fetch, graph_names: Sequence[str]) -> ModelFiles:
    for name in graph_names:
        if graph := fetch(name):
            break
    else:
        raise FileNotFoundError(f"{model} has no ONNX graph: looked for {', '.join(graph_names)}")

    def beside_graph(file: str) -> Path | None:
        return fetch(str(PurePosixPath(name).with_name(file)))

    tokenizer = fetch("tokenizer.json") or beside_graph("tokenizer.json")
    if tokenizer is None:
        raise FileNotFoundError(f"{model} has no tokenizer.json")
    config = fetch("config.json") or beside_graph("config.json")
    gpu_graph = _existing(graph.with_suffix(".gpu.onnx")) or graph
    # A graph may keep its weights in a second file, which has to lie beside it.
    head = _graph_head(graph)
    for weights in (f"{graph.name}_data", f"{graph.name}.data"):
        if weights.encode() in head:
            beside_graph(weights)
    files = (graph, gpu_graph, tokenizer, config)
    return ModelFiles(*files, modified=tuple(file.stat().st_mtime_ns for file in files if file))


def is_dynamic_int8(graph: Path) -> bool:
    """Whether the graph quantizes its activations as it runs, with one scale for a whole batch."""
    return b"DynamicQuantize" in _graph_head(graph)


def _graph_head(graph: Path) -> bytes:
    """The start of an ONNX file, which lists the operators before it holds the weights."""
    with graph.open("rb") as file:
        return file.read(8 * 1024 * 1024)


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None


def _download(model: ModelPath, graph_names: Sequence[str]) -> ModelFiles:
    """A file that is in the hub's cache is used without asking the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    repository, _, pinned = str(model).partition("@")
    revision = pinned or None
    unreachable: list[Exception] = []

    def fetch(name: str) -> Path | None:
        if cached := try_to_load_from_cache(repository, name, revision=revision):
            # Anything but a path records that the repository has no such file.
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except LocalEntryNotFoundError as error:
            unreachable.append(error)
        except EntryNotFoundError:
            pass
        return None

    try:
        return _collect(model, fetch, graph_names)
    except FileNotFoundError:
        if not unreachable:
            raise
        raise OSError(
            f"{model} is no folder, and the hub did not give it: {unreachable[0]}"
        ) from None


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    from huggingface_hub import utils

    were_shown = not utils.are_progress_bars_disabled()
    if were_shown:
        utils.disable_progress_bars()
    try:
        yield
    finally:
        if were_shown:
            utils.enable_progress_bars()
