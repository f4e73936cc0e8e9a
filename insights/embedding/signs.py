"""A first pass over many vectors that keeps only their signs, a bit for each dimension.

Four signs make one code of FAISS's fast-scan index, which sums look-up tables in SIMD registers. The codebook is
every pattern of four signs, so nothing is trained, and a row's estimate never depends on the other rows.
"""

import threading
from itertools import product

import numpy as np
from numpy.typing import NDArray

from insights.embedding.encoders import Vectors

Rows = NDArray[np.intp]
Bitmap = NDArray[np.uint8]

SIGNS_PER_CODE = 4
# With more, the scan's 16-bit sums could overflow.
MAX_DIMENSIONS = 1024


def bitmap(mask: NDArray[np.bool_]) -> Bitmap:
    return np.packbits(mask, bitorder="little")


class SignIndex:
    """Append-only. Rows are numbered in the order added."""

    def __init__(self, dimensions: int) -> None:
        # Imported late: a process whose banks are all small never needs it.
        import faiss

        self._faiss = faiss
        codes = min(dimensions, MAX_DIMENSIONS) // SIGNS_PER_CODE
        self._index = faiss.IndexPQFastScan(codes * SIGNS_PER_CODE, codes, SIGNS_PER_CODE, faiss.METRIC_INNER_PRODUCT)
        patterns = np.array(list(product((-1, 1), repeat=SIGNS_PER_CODE)), dtype=np.float32)
        faiss.copy_array_to_vector(np.tile(patterns.ravel(), codes), self._index.pq.centroids)
        self._index.is_trained = True
        # Adding may move the codes in memory.
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._index.ntotal

    def add(self, vectors: NDArray) -> None:
        signs = np.where(vectors[:, : self._index.d] > 0, np.float32(1), np.float32(-1))
        self._faiss.omp_set_num_threads(1)
        with self._lock:
            self._index.add(signs)

    def shortlist(self, query: Vectors, allowed: Bitmap, depth: int) -> Rows:
        """About `depth` of the allowed rows, those that look closest. Which ones depends on no other row."""
        selector = self._faiss.IDSelectorBitmap(len(allowed), self._faiss.swig_ptr(allowed))
        parameters = self._faiss.SearchParameters()
        parameters.sel = selector
        wanted = depth // 2
        while True:
            with self._lock:
                [estimates], [rows] = self._index.search(query[None, : self._index.d], depth, params=parameters)
            if rows[-1] < 0:
                return rows[rows >= 0]
            # Which of the rows that tie for the last place got in is an accident of their order.
            rows = rows[estimates > estimates[-1]]
            if len(rows) >= wanted:
                return rows
            depth *= 4
