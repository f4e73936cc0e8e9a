"""A mean-pooled sentence model on ONNX Runtime.

The default model's weights use 7 bits of their 8, so the 16-bit sums that x86 CPUs without VNNI form cannot saturate.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from insights.embedding.encoders.base import Encoder, Vectors

MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
MAX_PIECES = 256
# Small batches stay in the CPU's cache, and share their quantisation range among fewer texts.
BATCH_PIECES = 512


class Int8Encoder(Encoder):
    max_pieces = MAX_PIECES

    def __init__(self, folder: Path) -> None:
        # Read once, as the library loads. Its official builds report usage otherwise.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        options = onnxruntime.SessionOptions()
        # Cores are used by running more processes; a thread pool would only spin between queries.
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / MODEL_FILE, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> Vectors:
        pieces = [_cut(self.tokenizer.encode(text).ids) for text in texts]
        if len(pieces) == 1:
            return self._forward(pieces)
        batches = list(_batches(pieces))
        vectors = np.concatenate([self._forward([pieces[place] for place in batch]) for batch in batches])
        return vectors[np.argsort(np.concatenate(batches))]

    def _forward(self, pieces: list[list[int]]) -> Vectors:
        ids = np.array(pieces, dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = self._session.run(None, {name: feed[name] for name in self._inputs})[0].sum(axis=1)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


def _cut(ids: list[int]) -> list[int]:
    return ids if len(ids) <= MAX_PIECES else [*ids[: MAX_PIECES - 1], ids[-1]]


def _batches(pieces: list[list[int]]) -> Iterator[list[int]]:
    """Places of texts of equal length, so that nothing is spent on padding."""
    by_length: dict[int, list[int]] = {}
    for place, ids in enumerate(pieces):
        by_length.setdefault(len(ids), []).append(place)
    for length, places in by_length.items():
        size = BATCH_PIECES // length
        for start in range(0, len(places), size):
            yield places[start : start + size]
