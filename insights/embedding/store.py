from collections.abc import Sequence

from insights.embedding.encoders import Encoder, load_encoder
from insights.models import Revision
from teams.models import Project


def project_encoder(project: Project) -> Encoder:
    return load_encoder()


def embed_revisions(project: Project, revisions: Sequence[Revision], *, again: bool = False) -> None:
    """Not built yet: vectors have no table."""
