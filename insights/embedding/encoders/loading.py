"""From the `M2_ENCODER` setting to a loaded model: "" for the default, a hub model's name, or a folder."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from insights.embedding.encoders.base import Encoder, EncoderUnavailable
from insights.embedding.encoders.int8 import MODEL_FILE, TOKENIZER_FILE, Int8Encoder
from insights.embedding.encoders.library import LibraryEncoder, is_downloaded

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_ENCODER = f"{DEFAULT_MODEL}@{DEFAULT_REVISION[:12]}"
# What `encoder_name` finds for a folder that holds a copy of it.
DEFAULT_DIGEST = "83d3fce3888b"
WEIGHT_SUFFIXES = {".onnx", ".safetensors", ".bin"}

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_loaded: dict[tuple[int, str], Encoder] = {}
_loading = threading.Lock()


@cache
def encoder_name(spec: str) -> str:
    """The identity that vectors carry. A folder's includes its weights, which may be replaced in place."""
    if spec in ("", DEFAULT_MODEL):
        return DEFAULT_ENCODER
    folder = Path(spec).expanduser()
    if not folder.is_dir():
        return spec
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.suffix in WEIGHT_SUFFIXES):
        with path.open("rb") as weights:
            digest.update(hashlib.file_digest(weights, "sha256").digest())
    short = digest.hexdigest()[: len(DEFAULT_DIGEST)]
    return DEFAULT_ENCODER if short == DEFAULT_DIGEST else f"{folder.absolute()}@{short}"


def fetch_encoder(spec: str) -> None:
    """Download the model, with progress, unless it is on this machine already."""
    name = encoder_name(spec)
    with _explained(name):
        if name == DEFAULT_ENCODER:
            _default_folder(spec)
        elif not is_downloaded(name):
            _open(name, spec)


def save_default_encoder(folder: Path) -> None:
    """Copy the default model, for a machine that cannot reach the hub."""
    with _explained(DEFAULT_ENCODER):
        source = _default_folder("")
    for file in (MODEL_FILE, TOKENIZER_FILE):
        copy = folder / file
        for parent in (folder, copy.parent):
            if not parent.exists():
                parent.mkdir(parents=True)
                parent.chmod(0o755)
        shutil.copyfile(source / file, copy)
        copy.chmod(0o644)


def load_encoder(name: str = DEFAULT_ENCODER, spec: str = "") -> Encoder:
    """The encoder of that identity, loaded once in each process: a model does not survive a fork.

    If `spec` is a folder with a copy of the default model, that is read instead of the hub's.
    """
    key = (os.getpid(), name)
    if key not in _loaded:
        with _loading, _explained(name):
            if key not in _loaded:
                _loaded[key] = _open(name, spec)
    return _loaded[key]


def _open(name: str, spec: str) -> Encoder:
    if name == DEFAULT_ENCODER:
        from insights.embedding.encoders.fusing import fused_graph

        folder = _default_folder(spec)
        return Int8Encoder(folder, fused_graph(folder / MODEL_FILE))
    place = name.rpartition("@")[0] or name
    if place.startswith(("/", ".", "~")) and encoder_name(place) == place:
        raise EncoderUnavailable(f"The encoder's folder {place} does not exist.")
    if encoder_name(place) != name:
        raise EncoderUnavailable(f"The folder {place} no longer holds the model that made the stored vectors.")
    return Int8Encoder(Path(place)) if Path(place, MODEL_FILE).is_file() else LibraryEncoder(place)


def _default_folder(spec: str) -> Path:
    if spec not in ("", DEFAULT_MODEL) and encoder_name(spec) == DEFAULT_ENCODER:
        return Path(spec).expanduser()
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in (MODEL_FILE, TOKENIZER_FILE):
        path = try_to_load_from_cache(DEFAULT_MODEL, file, revision=DEFAULT_REVISION)
        if not isinstance(path, str):
            path = hf_hub_download(DEFAULT_MODEL, file, revision=DEFAULT_REVISION)
    return Path(str(path)).parent


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except EncoderUnavailable:
        raise
    except Exception as error:  # The hub, ONNX Runtime and tokenizers share no narrower base.
        raise EncoderUnavailable(
            f"Could not get the encoder {name.partition('@')[0]} ({type(error).__name__}). "
            "Check the connection to Hugging Face, or set M2_ENCODER to a folder that holds the model."
        ) from error
