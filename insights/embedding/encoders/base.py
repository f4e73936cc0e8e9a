"""What every encoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]


class EncoderUnavailable(Exception):
    """The model cannot be fetched or loaded. The message is one line, meant for the operator."""


class Encoder(ABC):
    # Neither pads nor cuts.
    tokenizer: Tokenizer
    # The model ignores whatever comes after this many word pieces.
    max_pieces: int

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Vectors:
        """One unit-length row for each of one or more texts."""
