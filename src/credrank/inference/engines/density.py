"""The model's log density and gradient, compiled once for every term, family and size.

This is the density of the PyMC graph up to a constant, and the tests hold it to that. Terms
arrive as sparse matrices, and the family as the address of its kernel. All of it lies in one
buffer of 8-byte words, whose head holds the offset of each array.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic
from numpy.typing import NDArray
from scipy import sparse

from credrank._compiled import callback, kernel
from credrank.inference.approximation import Approximation
from credrank.model.design import Design, distinct_rows
from credrank.model.games import Floats
from credrank.model.terms.base import VARIANCE_SHAPE

Words = NDArray[np.uint64]

# Sums may be reordered for SIMD, but NaN and infinity keep their meaning.
_SIMD = {"reassoc", "contract", "arcp"}
_DOUBLES = types.CPointer(types.double)
FAMILY_SIGNATURE = types.double(types.int64, _DOUBLES, _DOUBLES, _DOUBLES, _DOUBLES)
# A sparse matrix takes three places: its values, their columns, and each row's first entry.
_MAP, _PRIOR, _INNER, _OUTER = 0, 3, 6, 9
(
    _VARIANCE_RATES,
    _TYPICAL_LOG_VARIANCES,
    _LEARNED,
    _MODE,
    _WIDTHS,
    _DIRECTIONS,
    _STRETCHES,
    _SHARES,
    _LINEAR,
    _COUNTS,
    _FAMILY,
    _FIRST_ROW,
    _OPPONENT,
    _CONTEXT,
    _UNBROKEN,
    _END,
) = range(12, 28)


def pack(design: Design, approximation: Approximation) -> Words:
    """Lay the model out as the compiled functions read it."""
    rows, layout, variances = design.likelihood, design.layout, approximation.variances
    whitening, rates = approximation.whitening(design), approximation.variance_rates(layout)
    counts = approximation.row_weights(rows) * rows.counts
    # A context is one value of all the game effects. Like a slot, it takes one exponential.
    context, examples = distinct_rows(rows.effects)
    if not rows.effects.nnz:
        context, examples = context[:0], examples[:0]
    first_row = np.searchsorted(rows.a, np.arange(rows.slots + 1))
    # Rows without effects that run through the next slots in turn need no look-ups.
    in_turn = rows.b - rows.a == np.arange(len(rows.a)) - first_row[rows.a] + 1
    in_turn &= not rows.effects.nnz
    learned = [(term, block) for term in layout.learned for block in layout.scale_blocks(term)]
    nothing = sparse.csr_array((0, 0))
    parts = {
        _VARIANCE_RATES: np.array([rates[term.name] for term, _ in learned], float),
        _TYPICAL_LOG_VARIANCES: approximation.log_variances(layout),
        _LEARNED: np.array([block for _, block in learned], int),
        _MODE: approximation.mode,
        _WIDTHS: whitening.widths,
        _DIRECTIONS: whitening.directions,
        _STRETCHES: whitening.stretches,
        _SHARES: whitening.prior_shares,
        _LINEAR: rows.family.linear_part @ counts @ rows.contrasts,
        _COUNTS: counts,
        _FAMILY: np.array([_compiled(rows.family.kernel).address, layout.family_places.start]),
        _FIRST_ROW: first_row,
        _OPPONENT: rows.b,
        _CONTEXT: context,
        _UNBROKEN: np.bincount(rows.a[~in_turn], minlength=rows.slots) == 0,
    }
    for place, matrix in (
        (_MAP, sparse.vstack([layout.slot_map, rows.effects[examples]], format="csr")),
        (_PRIOR, layout.prior_precision(variances)),
        *zip((_INNER, _OUTER), whitening.sparse_part or (nothing, nothing), strict=True),
    ):
        parts |= dict(enumerate((matrix.data, matrix.indices, matrix.indptr), place))
    arrays = [
        part.view(np.uint64) if part.dtype.kind == "f" else part.astype(np.uint64)
        for part in (np.ravel(parts[place]) for place in range(_END))
    ]
    offsets = np.cumsum([_END + 1, *map(len, arrays)]).astype(np.uint64)
    return np.concatenate([offsets, *arrays])


@cache  # also keeps the code alive for as long as a buffer may hold its address
def _compiled(family_kernel: Callable[..., float]) -> Any:
    return callback(FAMILY_SIGNATURE, fastmath=_SIMD)(family_kernel)


_intrinsic: Any = intrinsic  # its stubs do not drop the first parameter as numba does


@_intrinsic
def _call(typing: Any, address: Any, rows: Any, arrays: Any) -> Any:
    """Call a family's kernel by its address, which keeps this module's code cacheable."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        structure = context.make_array(arrays.dtype)
        members = (builder.extract_value(arguments[2], place) for place in range(len(arrays)))
        values = [arguments[1], *(structure(context, builder, each).data for each in members)]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return types.double(address, rows, arrays), generate


@kernel(fastmath=_SIMD, inline="always")
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@kernel(fastmath=_SIMD, inline="always")
def _add(target: Floats, factor: float, source: Floats) -> None:
    for index in range(len(source)):
        target[index] += factor * source[index]


@kernel(inline="always")
def _positions(words: Words, part: int) -> Words:
    return words[words[part] : words[part + 1]]


@kernel(inline="always")
def _floats(words: Words, part: int) -> Floats:
    return _positions(words, part).view(np.float64)


@kernel()
def _multiply(words: Words, matrix: int, vector: Floats) -> Floats:
    values, columns = _floats(words, matrix), _positions(words, matrix + 1)
    starts = _positions(words, matrix + 2)
    product = np.empty(len(starts) - 1)
    for row in range(len(product)):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry] * vector[columns[entry]]
        product[row] = total
    return product


@kernel()
def _add_transposed(words: Words, matrix: int, vector: Floats, target: Floats) -> None:
    values, columns = _floats(words, matrix), _positions(words, matrix + 1)
    starts = _positions(words, matrix + 2)
    for row in range(len(vector)):
        for entry in range(starts[row], starts[row + 1]):
            target[columns[entry]] += values[entry] * vector[row]


@kernel(fastmath=_SIMD)
def _stretch(words: Words, vector: Floats) -> None:
    """Apply the whitening's symmetric part in place; its directions are orthogonal."""
    directions, stretches = _floats(words, _DIRECTIONS), _floats(words, _STRETCHES)
    for index in range(len(stretches)):
        direction = directions[index * len(vector) : (index + 1) * len(vector)]
        _add(vector, stretches[index] * _dot(direction, vector), direction)


@kernel(fastmath=_SIMD)
def _unwhiten(words: Words, point: Floats, out: Floats, growth: Floats) -> float:
    """Write the parameters, followed by the log of each learned variance.

    Also write how much each coordinate grew with its scale, and return the log Jacobian of that.
    """
    mode, widths, shares = _floats(words, _MODE), _floats(words, _WIDTHS), _floats(words, _SHARES)
    typical, learned = _floats(words, _TYPICAL_LOG_VARIANCES), _positions(words, _LEARNED)
    for index in range(len(point)):
        out[index] = point[index]
    _stretch(words, out[: len(mode)])
    growth[:] = 1
    log_jacobian = 0.0
    for term in range(len(typical)):
        log_ratio = (point[len(mode) + term] - typical[term]) / 2
        for index in range(learned[2 * term], learned[2 * term + 1]):
            growth[index] = np.exp(shares[index] * log_ratio)
            log_jacobian += shares[index] * log_ratio
    for index in range(len(mode)):
        out[index] = mode[index] + widths[index] * out[index]
    _add(out, 1.0, _multiply(words, _OUTER, _multiply(words, _INNER, point)))
    for index in range(len(mode)):
        out[index] *= growth[index]
    return log_jacobian


@kernel(fastmath=_SIMD)
def _log_likelihood(words: Words, parameters: Floats, slope: Floats) -> float:
    first_row, opponent = _positions(words, _FIRST_ROW), _positions(words, _OPPONENT)
    context, unbroken = _positions(words, _CONTEXT), _positions(words, _UNBROKEN)
    slots = len(unbroken)

    # Each row's exp(lead / 2), from one exponential for each slot and each context.
    halves = _multiply(words, _MAP, parameters)
    for index in range(len(halves)):
        halves[index] = np.exp(halves[index] / 2)
    inverses, of_context, by_row = 1 / halves[:slots], halves[slots:], np.empty(len(opponent))
    for slot in range(slots):
        own, start, stop = halves[slot], first_row[slot], first_row[slot + 1]
        if unbroken[slot]:
            later, odds = inverses[slot + 1 :], by_row[start:stop]
            for index in range(len(odds)):
                odds[index] = own * later[index]
        else:
            for row in range(start, stop):
                factor = own * of_context[context[row]] if len(context) else own
                by_row[row] = factor * inverses[opponent[row]]

    address, first = _positions(words, _FAMILY)
    slope[:] = 0
    arrays = by_row, _floats(words, _COUNTS), parameters[first:], slope[first:]
    total = _call(address, len(by_row), arrays)

    # The rows' slopes go back the same way.
    sums = np.zeros(len(halves))
    of_context = sums[slots:]
    for slot in range(slots):
        own, start, stop = 0.0, first_row[slot], first_row[slot + 1]
        if unbroken[slot]:
            later, slopes = sums[slot + 1 :], by_row[start:stop]
            for index in range(len(slopes)):
                own += slopes[index]
                later[index] -= slopes[index]
        else:
            for row in range(start, stop):
                each = by_row[row]
                own += each
                sums[opponent[row]] -= each
                if len(context):
                    of_context[context[row]] += each
        sums[slot] += own
    _add_transposed(words, _MAP, sums, slope)
    _add(slope, 1.0, _floats(words, _LINEAR))
    return total + _dot(_floats(words, _LINEAR), parameters)


@kernel(fastmath=_SIMD)
def log_density(words: Words, point: Floats, gradient: Floats) -> float:
    """Return the log density at a whitened point, and write its gradient."""
    widths, shares = _floats(words, _WIDTHS), _floats(words, _SHARES)
    typical, learned = _floats(words, _TYPICAL_LOG_VARIANCES), _positions(words, _LEARNED)
    rates = _floats(words, _VARIANCE_RATES)
    size = len(widths)
    values, growth = np.empty(len(point)), np.empty(size)
    density = _unwhiten(words, point, values, growth)
    parameters = values[:size]
    density += _log_likelihood(words, parameters, gradient[:size])

    pull = _multiply(words, _PRIOR, parameters)  # at the typical scales
    for term in range(len(typical)):
        start, stop, log_variance = learned[2 * term], learned[2 * term + 1], point[size + term]
        rate = rates[term]
        power, precision = VARIANCE_SHAPE + (stop - start) / 2, np.exp(-log_variance)
        ratio, slope = np.exp(typical[term] - log_variance), rate * precision - power
        for index in range(start, stop):
            pull[index] *= ratio
            through_growth = (gradient[index] - pull[index]) * parameters[index] + 1
            slope += (pull[index] * parameters[index] + shares[index] * through_growth) / 2
        density -= power * log_variance + rate * precision
        gradient[size + term] = slope
    for index in range(size):
        gradient[index] = (gradient[index] - pull[index]) * growth[index]
    inner = np.zeros(len(_positions(words, _INNER + 2)) - 1)
    _add_transposed(words, _OUTER, gradient[: len(_positions(words, _OUTER + 2)) - 1], inner)
    for index in range(size):
        gradient[index] *= widths[index]
    _stretch(words, gradient[:size])
    _add_transposed(words, _INNER, inner, gradient)
    return density - _dot(pull, parameters) / 2


@callback(types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr))
def density_callback(size: int, point: Any, gradient: Any, density: Any, buffer: Any) -> int:
    """Serve nutpie, which takes a positive code for a divergence."""
    words = carray(buffer, carray(buffer, _END + 1, np.uint64)[_END], np.uint64)
    slope = carray(gradient, size)
    density[0] = log_density(words, carray(point, size), slope)
    return 0 if np.isfinite(density[0] + slope.sum()) else 3


@callback(types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr))
def draw_callback(size: int, out_size: int, point: Any, out: Any, buffer: Any) -> int:
    """Give nutpie the values to keep for a draw."""
    words = carray(buffer, carray(buffer, _END + 1, np.uint64)[_END], np.uint64)
    _unwhiten(words, carray(point, size), carray(out, out_size), np.empty(size))
    return 0
