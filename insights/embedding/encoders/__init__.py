"""Sentence encoders. Nothing here knows Django."""

from insights.embedding.encoders.base import Encoder, EncoderUnavailable, Vectors
from insights.embedding.encoders.loading import (
    DEFAULT_ENCODER,
    encoder_name,
    fetch_encoder,
    load_encoder,
    save_default_encoder,
)

__all__ = [
    "DEFAULT_ENCODER",
    "Encoder",
    "EncoderUnavailable",
    "Vectors",
    "encoder_name",
    "fetch_encoder",
    "load_encoder",
    "save_default_encoder",
]
