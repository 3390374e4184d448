"""Square matrices of players by players: NumPy arrays for a small field, and SciPy's sparse arrays for a large one.

SciPy takes a quarter of a second to import, so it is imported only for a large field.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Matrix = Any  # A dense or sparse matrix. Both kinds have `@`, `+`, `.T`, `sum`, `diagonal` and `nonzero`.

MAX_SMALL_FIELD = 1000  # A field of up to this many players uses dense matrices and exact methods.
# With more than this share of its cells in use, a matrix multiplies faster in dense form.
_MIN_FILL_SHARE_FOR_DENSE_MATRIX = 1 / 6
_MAX_CONJUGATE_GRADIENT_STEPS = 500
_PRECONDITIONER_BLOCK_COUNT = 64
_MAX_BUFFERED_VALUES = 1 << 21  # This many values may be buffered before they are summed into a sparse matrix.


def matrix_of(count: int, rows: Integers, columns: Integers, values: Floats) -> Matrix:
    """Build a square matrix from rows, columns and values, summing values for the same cell. A large one is sparse."""
    if count <= MAX_SMALL_FIELD:
        cells = rows.astype(np.intp) * count + columns
        return np.bincount(cells, values, count * count).astype(float, copy=False).reshape(count, count)
    from scipy.sparse import csr_array

    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(count, count))


def dense(matrix: Matrix) -> Floats:
    """Return the matrix as a NumPy array, converting it if it is sparse."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def upper_cells(matrix: Matrix) -> tuple[Integers, Integers, NDArray[Any]]:
    """Return the rows, columns and values of the cells above the diagonal that are not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        rows, columns = np.triu(matrix, 1).nonzero()
        return rows, columns, matrix[rows, columns]
    cells = matrix.tocoo(copy=False)
    used = (cells.row < cells.col) & (cells.data != 0)
    return cells.row[used].astype(np.intp), cells.col[used].astype(np.intp), cells.data[used]


def fastest_form(matrix: Matrix) -> Matrix:
    """Return the matrix in whichever form, dense or sparse, is faster to multiply by many columns."""
    return dense(matrix) if matrix.size > _MIN_FILL_SHARE_FOR_DENSE_MATRIX * matrix.shape[0] ** 2 else matrix


def among(matrix: Matrix, players: Integers) -> Matrix:
    """Return the submatrix of these players' rows and columns, in the order given."""
    if isinstance(matrix, np.ndarray):
        return matrix[np.ix_(players, players)]
    part = matrix.tocsr()[players][:, players]
    part.sort_indices()  # Without sorted indices, each look-up would search its whole row.
    return dense(part) if len(players) <= MAX_SMALL_FIELD else part


def solve(matrix: Matrix, right_side: Floats) -> Floats:
    """Solve a linear system whose matrix is positive definite.

    A sparse system is solved only to three significant figures, which is enough for Newton's method.
    """
    if isinstance(matrix, np.ndarray):
        return np.asarray(np.linalg.solve(matrix, right_side), float)
    from scipy.sparse.linalg import cg, splu

    found, unfinished = cg(
        matrix, right_side, rtol=1e-3, maxiter=_MAX_CONJUGATE_GRADIENT_STEPS, M=_build_block_preconditioner(matrix)
    )
    # Each conjugate-gradient step spreads information by one opponent. If that is too slow, the field is shaped like a
    # chain, and such a matrix is quick to factor.
    try:
        return np.asarray(splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0).solve(right_side) if unfinished else found)
    except RuntimeError as error:
        raise np.linalg.LinAlgError from error


def _build_block_preconditioner(matrix: Matrix) -> Any:
    """Return a preconditioner for conjugate gradients that adjusts each player, and each block of consecutive players.

    Players are numbered by age, so in a long-running league a block is a period of time. Without the blocks, conjugate
    gradients need about a hundred steps to shift one period against another.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator

    diagonal, players = matrix.diagonal(), np.arange(count := matrix.shape[0])
    block = players * _PRECONDITIONER_BLOCK_COUNT // count
    sums = csr_array((np.ones(count), (block, players)))
    between = np.linalg.pinv((sums @ matrix @ sums.T).toarray(), 1e-12, hermitian=True)
    return LinearOperator(
        matrix.shape, lambda right_side: right_side / diagonal + (between @ (sums @ right_side))[block], dtype=float
    )


class CellSums:
    """An accumulator that builds a square matrix by adding values to its cells.

    A cell's index is its row times `count`, plus its column.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._total = matrix_of(count, np.zeros(0, int), np.zeros(0, int), np.zeros(0))
        self._buffer: list[tuple[Integers, Floats]] = []
        self._buffered_count = 0

    def add(self, cells: Integers, values: Floats) -> None:
        """Add each value to the cell with the corresponding flat index."""
        if self.count <= MAX_SMALL_FIELD:
            np.add.at(self._total.reshape(-1), cells, values)
            return
        used = values != 0
        self._buffer.append((cells[used], values[used]))
        self._buffered_count += len(self._buffer[-1][0])
        if self._buffered_count > max(_MAX_BUFFERED_VALUES, self._total.size):
            self.total()

    def add_all(self, values: Floats) -> None:
        """Add a whole dense matrix to the total. This works only for a small field."""
        self._total += values

    def total(self) -> Matrix:
        """Return the matrix of sums, after adding any buffered values to it."""
        if self._buffer:
            cells, values = map(np.concatenate, zip(*self._buffer, strict=True))
            self._buffer, self._buffered_count = [], 0
            self._total = self._total + matrix_of(self.count, cells // self.count, cells % self.count, values)
        return self._total
