"""Tables of players by players: NumPy arrays for a small field, and SciPy's sparse arrays for a large one.

SciPy takes a quarter of a second to import, so it is imported only for a large field.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Matrix = Any  # Of either kind. Both have `@`, `+`, `.T`, `sum`, `diagonal` and `nonzero`.

SMALL = 1000  # Players.
_FULL = 1 / 6  # With this share of its cells in use, a dense matrix is the quicker to multiply.
_MOST_GRADIENTS = 500
_BLOCKS = 64
_PENDING = 1 << 21  # Values that may wait to be summed.


def matrix_of(count: int, rows: Integers, columns: Integers, values: Floats) -> Matrix:
    """Values for the same cell are added."""
    if count <= SMALL:
        cells = rows.astype(np.intp) * count + columns
        return np.bincount(cells, values, count * count).astype(float, copy=False).reshape(count, count)
    from scipy.sparse import csr_array

    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(count, count))


def dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def upper_cells(matrix: Matrix) -> tuple[Integers, Integers, NDArray[Any]]:
    """Return the rows, columns and values of the cells above the diagonal that are not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        rows, columns = np.triu(matrix, 1).nonzero()
        return rows, columns, matrix[rows, columns]
    cells = matrix.tocoo(copy=False)
    used = (cells.row < cells.col) & (cells.data != 0)
    return cells.row[used].astype(np.intp), cells.col[used].astype(np.intp), cells.data[used]


def quickest(matrix: Matrix) -> Matrix:
    """In the form that multiplies many columns fastest."""
    return dense(matrix) if matrix.size > _FULL * matrix.shape[0] ** 2 else matrix


def among(matrix: Matrix, players: Integers) -> Matrix:
    """These players' rows and columns, in their order."""
    if isinstance(matrix, np.ndarray):
        return matrix[np.ix_(players, players)]
    part = matrix.tocsr()[players][:, players]
    part.sort_indices()  # Or each look-up would search its whole row.
    return dense(part) if len(players) <= SMALL else part


def solve(matrix: Matrix, known: Floats) -> Floats:
    """The matrix is positive definite. A sparse one is solved only to three figures, which serves Newton's method."""
    if isinstance(matrix, np.ndarray):
        return np.asarray(np.linalg.solve(matrix, known), float)
    from scipy.sparse.linalg import cg, splu

    found, unfinished = cg(matrix, known, rtol=1e-3, maxiter=_MOST_GRADIENTS, M=_rough_inverse(matrix))
    # Gradients cross a field by one opponent a step. Where that takes long the field is a chain, which factors quickly.
    try:
        return np.asarray(splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0).solve(known) if unfinished else found)
    except RuntimeError as error:
        raise np.linalg.LinAlgError from error


def _rough_inverse(matrix: Matrix) -> Any:
    """Return a preconditioner that adjusts each player alone, and also each block of consecutive players together.

    Players are numbered by age, so in a long season a block is a period. Without the blocks, conjugate gradients need
    about a hundred steps to shift one period against another.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator

    diagonal, players = matrix.diagonal(), np.arange(count := matrix.shape[0])
    block = players * _BLOCKS // count
    sums = csr_array((np.ones(count), (block, players)))
    between = np.linalg.pinv((sums @ matrix @ sums.T).toarray(), 1e-12, hermitian=True)
    return LinearOperator(matrix.shape, lambda known: known / diagonal + (between @ (sums @ known))[block], dtype=float)


class CellSums:
    """A matrix that is added up piece by piece. A cell is its row times `count`, plus its column."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._total = matrix_of(count, np.zeros(0, int), np.zeros(0, int), np.zeros(0))
        self._pieces: list[tuple[Integers, Floats]] = []
        self._pending = 0

    def add(self, cells: Integers, values: Floats) -> None:
        if self.count <= SMALL:
            np.add.at(self._total.reshape(-1), cells, values)
            return
        used = values != 0
        self._pieces.append((cells[used], values[used]))
        self._pending += len(self._pieces[-1][0])
        if self._pending > max(_PENDING, self._total.size):
            self.total()

    def add_all(self, values: Floats) -> None:
        """To each cell of a small matrix."""
        self._total += values

    def total(self) -> Matrix:
        if self._pieces:
            cells, values = map(np.concatenate, zip(*self._pieces, strict=True))
            self._pieces, self._pending = [], 0
            self._total = self._total + matrix_of(self.count, cells // self.count, cells % self.count, values)
        return self._total
