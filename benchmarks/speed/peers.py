"""The peers, each set up as its docs advise, on the same model and with HNSW. They are called in process.

They get no conditions to filter by, which only helps them.
"""

import os
import uuid
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import psycopg
from pgvector.psycopg import register_vector
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 384
CONNECTIONS = 16
K = 5

Search = Callable[[str], list[Any]]


@cache
def model() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL, device="cpu")


def _administer(url: str, *statements: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SET maintenance_work_mem = '1GB'")
        for statement in statements:
            connection.execute(statement.encode())


def plain_pgvector(url: str, texts: list[str], vectors: np.ndarray) -> Search:
    _administer(
        url,
        "CREATE EXTENSION IF NOT EXISTS vector",
        f"CREATE TABLE rules (id serial PRIMARY KEY, text text, vector vector({DIMENSIONS}))",
    )
    pool = ConnectionPool(
        url, min_size=1, max_size=CONNECTIONS, configure=register_vector, kwargs={"autocommit": True}, open=True
    )
    with (
        pool.connection() as connection,
        connection.cursor().copy("COPY rules (text, vector) FROM STDIN BINARY") as copy,
    ):
        copy.set_types(["text", "vector"])
        for row in zip(texts, vectors, strict=True):
            copy.write_row(row)
    _administer(url, "CREATE INDEX ON rules USING hnsw (vector vector_cosine_ops)", "ANALYZE rules")

    def search(task: str) -> list[Any]:
        vector = model().encode(task, show_progress_bar=False)
        with pool.connection() as connection:
            return connection.execute(
                "SELECT id, text FROM rules ORDER BY vector <=> %s LIMIT %s", [vector, K]
            ).fetchall()

    return search


def _load_without_index(url: str, table: str, load: Callable[[], object]) -> None:
    """Building HNSW afterwards gives the same index much sooner."""
    with psycopg.connect(url) as connection:
        query = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s AND indexdef LIKE '%%hnsw%%'"
        [(name, definition)] = connection.execute(query, [table])
    _administer(url, f"DROP INDEX {name}")
    load()
    _administer(url, definition, "ANALYZE")


def mem0(url: str, texts: list[str], vectors: np.ndarray) -> Search:
    os.environ["MEM0_TELEMETRY"] = "False"
    from mem0 import Memory

    store = {"connection_string": url, "embedding_model_dims": DIMENSIONS, "hnsw": True, "maxconn": CONNECTIONS}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": store},
            "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
            # It insists on a language model, which a search never calls.
            "llm": {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:1"}},
            "history_db_path": ":memory:",
        }
    )
    memory.vector_store.create_col()
    payloads = [{"data": text, "text_lemmatized": text, "agent_id": "agent"} for text in texts]
    ids = [str(uuid.uuid4()) for _ in texts]
    _load_without_index(url, "mem0", lambda: memory.vector_store.insert(vectors.tolist(), payloads, ids))
    return lambda task: memory.search(task, top_k=K, filters={"agent_id": "agent"})["results"]


def langgraph(url: str, texts: list[str], vectors: np.ndarray) -> Search:
    from langgraph.store.base import PutOp
    from langgraph.store.postgres import PostgresStore

    known = dict(zip(texts, vectors, strict=True))

    def embed(batch: Any) -> list[list[float]]:
        return [
            (known[text] if text in known else model().encode(text, show_progress_bar=False)).tolist() for text in batch
        ]

    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    pool: Any = ConnectionPool(url, min_size=1, max_size=CONNECTIONS, kwargs=options, open=True)
    index: Any = {"dims": DIMENSIONS, "embed": embed, "fields": ["text"], "ann_index_config": {"kind": "hnsw"}}
    store = PostgresStore(pool, index=index)
    store.setup()
    puts = [PutOp(("rules",), str(number), {"text": text}) for number, text in enumerate(texts)]
    _load_without_index(
        url, "store_vectors", lambda: [store.batch(puts[n : n + 1000]) for n in range(0, len(puts), 1000)]
    )
    return lambda task: store.search(("rules",), query=task, limit=K)


PEERS = {"sentence-transformers + pgvector": plain_pgvector, "mem0": mem0, "LangGraph store": langgraph}
