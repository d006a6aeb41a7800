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
from credrank._types import Floats
from credrank.inference.approximation import Approximation
from credrank.inference.scales import ScaleSpace
from credrank.inference.whitening import whiten_terms
from credrank.model.design import Design
from credrank.model.families.logarithm import vector_exp, vector_log
from credrank.model.grouping import marks

Words = NDArray[np.uint64]
# At a point's scales: each prior's precision over its typical one, how much each coordinate and
# each direction has grown, and how far the point lies along each direction.
_Shape = tuple[Floats, Floats, Floats, Floats]

# Sums may be reordered for SIMD, but NaN and infinity keep their meaning.
_SIMD = {"reassoc", "contract", "arcp"}
_DOUBLES = types.CPointer(types.double)
FAMILY_SIGNATURE = types.double(types.int64, _DOUBLES, _DOUBLES, _DOUBLES, _DOUBLES)
# A sparse matrix takes three places: its values, their columns, and each row's first entry.
_MAP, _PRIOR, _INNER, _OUTER, _RARE_EFFECTS = 0, 3, 6, 9, 12
(
    _SCALE_PRIORS,
    _TYPICAL_LOG_SCALES,
    _SCALE_NUMBERS,
    _MEANS,
    _MODE,
    _WIDTHS,
    _DIRECTIONS,
    _PRECISIONS,
    _PRIOR_PARTS,
    _SHARES,
    _LINEAR,
    _COUNTS,
    _FAMILY,
    _FIRST_ROW,
    _OPPONENT,
    _BLOCKS,
    _EFFECTS,
    _EFFECT_PLACES,
    _UNBROKEN,
    _END,
) = range(15, 35)
# The likelihood takes whole slots with about so many rows at a time, which stay in cache.
BLOCK_ROWS = 1024
_ONE = np.uint64(1)  # an unsigned position needs no check for a negative one


def pack(design: Design, approximation: Approximation) -> Words:
    """Lay the model out as the compiled functions read it."""
    rows, layout, scales = design.likelihood, design.layout, approximation.scales
    prior, space = layout.prior_precision(scales), ScaleSpace(layout)
    whitening = whiten_terms(layout, approximation.precision(rows), prior)
    counts = rows.weighted(approximation.weights).counts
    kernels = rows.family.kernel, rows.family.slope_kernel or rows.family.kernel
    # An effect that many rows have, as a covariate is, is quicker as a dense column.
    common = 8 * np.bincount(rows.effects.indices, minlength=layout.size) > len(rows.a)
    rare = sparse.csr_array(rows.effects @ sparse.diags_array(1.0 * ~common))
    rare.eliminate_zeros()
    first_row = rows.first_row
    blocks = np.r_[0, np.flatnonzero(np.diff(first_row[:-1] // BLOCK_ROWS)) + 1, len(rows.slots)]
    # Rows that run through the next slots in turn need no look-ups.
    in_turn = rows.b - rows.a == np.arange(len(rows.a)) - first_row[rows.a] + 1
    nothing = sparse.csr_array((0, 0))
    parts = {
        _SCALE_PRIORS: space.sampled_priors(scales).astype(float),
        _TYPICAL_LOG_SCALES: np.log(space.joined(scales)),
        _SCALE_NUMBERS: (numbers := layout.scale_numbers(scales)),
        _MEANS: layout.means,
        _MODE: approximation.mode - layout.means,
        _WIDTHS: whitening.widths,
        _DIRECTIONS: whitening.directions,
        _PRECISIONS: whitening.precisions,
        _PRIOR_PARTS: whitening.prior_parts @ marks(numbers, space.size + 1),
        _SHARES: whitening.prior_shares,
        _LINEAR: rows.family.linear_part @ counts @ rows.contrasts,
        _COUNTS: np.concatenate(np.split(counts, first_row[blocks[1:-1]], axis=1), axis=None),
        _FAMILY: np.array([*(_compiled(k).address for k in kernels), layout.family_places.start]),
        _FIRST_ROW: first_row,
        _OPPONENT: rows.b,
        _BLOCKS: blocks,
        _EFFECTS: rows.effects[:, common].toarray().T,
        _EFFECT_PLACES: np.flatnonzero(common),
        _UNBROKEN: np.bincount(rows.a[~in_turn], minlength=len(rows.slots)) == 0,
    }
    for place, matrix in (
        (_MAP, rows.slots.map),
        (_RARE_EFFECTS, rare if rare.nnz else nothing),
        (_PRIOR, prior),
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
def _stretch(words: Words, vector: Floats, stretches: Floats) -> Floats:
    """Stretch a vector in place along the orthogonal directions; return how far it lay on each."""
    directions, along = _floats(words, _DIRECTIONS), np.empty(len(stretches))
    for index in range(len(stretches)):
        direction = directions[index * len(vector) : (index + 1) * len(vector)]
        along[index] = _dot(direction, vector)
        _add(vector, (stretches[index] - 1) * along[index], direction)
    return along


@kernel(fastmath=_SIMD)
def unwhiten(words: Words, point: Floats, out: Floats) -> _Shape:
    """Write the parameters, followed by the log of each learned scale."""
    mode, widths, shares = _floats(words, _MODE), _floats(words, _WIDTHS), _floats(words, _SHARES)
    typical, numbers = _floats(words, _TYPICAL_LOG_SCALES), _positions(words, _SCALE_NUMBERS)
    precisions, parts = _floats(words, _PRECISIONS), _floats(words, _PRIOR_PARTS)
    means = _floats(words, _MEANS)
    ratios, stretches, growth = np.ones(len(typical) + 1), precisions.copy(), widths.copy()
    for scale in range(len(typical)):
        ratios[scale] = np.exp(2 * (typical[scale] - point[len(mode) + scale]))
    for index in range(len(stretches)):
        added = 0.0
        for scale in range(len(typical)):
            added += parts[index * len(ratios) + scale] * (ratios[scale] - 1)
        stretches[index] = np.sqrt((1 + added) / (precisions[index] + added))
    for index in range(len(mode)):
        growth[index] = 1 / np.sqrt(1 + shares[index] * (ratios[numbers[index]] - 1))
    for index in range(len(point)):
        out[index] = point[index]
    along = _stretch(words, out[: len(mode)], stretches)
    tied = _multiply(words, _OUTER, _multiply(words, _INNER, out))
    for index in range(len(mode)):
        out[index] = growth[index] * mode[index] + widths[index] * out[index]
    _add(out, 1.0, tied)
    for index in range(len(mode)):
        out[index] = means[index] + growth[index] * out[index]
    return ratios, growth, stretches, along


@kernel(fastmath=_SIMD)
def _log_likelihood(words: Words, parameters: Floats, slope: Floats, valued: bool) -> float:
    first_row, opponent = _positions(words, _FIRST_ROW), _positions(words, _OPPONENT)
    blocks, unbroken = _positions(words, _BLOCKS), _positions(words, _UNBROKEN)
    places, counts = _positions(words, _EFFECT_PLACES), _floats(words, _COUNTS)
    effects = _floats(words, _EFFECTS).reshape(len(places), len(opponent))
    with_value, without, first = _positions(words, _FAMILY)
    address = with_value if valued else without
    outcomes = np.uint64(len(counts) // max(len(opponent), 1))

    # Each row's exp(lead / 2) takes one exponential for each slot, and one for its effects.
    halves, rare = _multiply(words, _MAP, parameters), _multiply(words, _RARE_EFFECTS, parameters)
    for slot in range(len(halves)):
        halves[slot] = np.exp(halves[slot] / 2)
    inverses, sums = 1 / halves, np.zeros(len(halves))
    own_parameters, own_slopes = parameters[first:], np.empty(len(parameters[first:]))
    longest = np.diff(first_row[blocks]).max()
    values, shifts, total = np.empty(longest), np.empty(longest), 0.0
    slope[:] = 0
    for block in range(len(blocks) - 1):
        low, high = first_row[blocks[block]], first_row[blocks[block + 1]]
        by_row = values[: high - low]
        for slot in range(blocks[block], blocks[block + 1]):
            own, start, stop = halves[slot], first_row[slot], first_row[slot + _ONE]
            if unbroken[slot]:
                for index in range(stop - start):
                    by_row[start - low + index] = own * inverses[slot + _ONE + index]
            else:
                for row in range(start, stop):
                    by_row[row - low] = own * inverses[opponent[row]]
        if len(places) or len(rare):
            shifts[: high - low] = 0
            _add(shifts, 0.5, rare[low:high])
            for column in range(len(places)):
                _add(shifts, parameters[places[column]] / 2, effects[column, low:high])
            for index in range(len(by_row)):
                by_row[index] *= vector_exp(shifts[index])

        own_slopes[:] = 0
        arrays = by_row, counts[outcomes * low :], own_parameters, own_slopes
        total += _call(address, len(by_row), arrays)
        _add(slope[first:], 1.0, own_slopes)

        # The rows' slopes go back the same way.
        if len(rare):
            for row in range(low, high):
                rare[row] = by_row[row - low]
        for column in range(len(places)):
            slope[places[column]] += _dot(effects[column, low:high], by_row)
        for slot in range(blocks[block], blocks[block + 1]):
            own, start, stop = 0.0, first_row[slot], first_row[slot + _ONE]
            if unbroken[slot]:
                for index in range(stop - start):
                    each = by_row[start - low + index]
                    own += each
                    sums[slot + _ONE + index] -= each
            else:
                for row in range(start, stop):
                    each = by_row[row - low]
                    own += each
                    sums[opponent[row]] -= each
            sums[slot] += own
    _add_transposed(words, _RARE_EFFECTS, rare, slope)
    _add_transposed(words, _MAP, sums, slope)
    _add(slope, 1.0, _floats(words, _LINEAR))
    return total + _dot(_floats(words, _LINEAR), parameters)


@kernel(fastmath=_SIMD)
def log_density(words: Words, point: Floats, gradient: Floats, valued: bool) -> float:
    """Write the gradient at a whitened point and, if `valued`, return the log density."""
    mode, widths, shares = _floats(words, _MODE), _floats(words, _WIDTHS), _floats(words, _SHARES)
    numbers, priors = _positions(words, _SCALE_NUMBERS), _floats(words, _SCALE_PRIORS)
    size, values = len(widths), np.empty(len(point))
    ratios, growth, stretches, along = unwhiten(words, point, values)
    parameters, slopes, counts = values[:size], np.zeros(len(ratios)), np.zeros(len(ratios))
    density = _log_likelihood(words, parameters, gradient[:size], valued)
    if valued:
        for index in range(size):
            density += vector_log(growth[index])

    _add(parameters, -1.0, _floats(words, _MEANS))
    pull = _multiply(words, _PRIOR, parameters)  # at the typical scales
    for index in range(size):
        scale, value, grown = numbers[index], parameters[index], growth[index] * growth[index]
        pull[index] *= ratios[scale]
        slope = gradient[index] - pull[index]
        by_growth = slope * (value + grown * mode[index]) + 1
        slopes[scale] += pull[index] * value + by_growth * shares[index] * ratios[scale] * grown
        counts[scale] += 1
        gradient[index] = slope * growth[index]
    inner = np.zeros(len(_positions(words, _INNER + 2)) - 1)
    _add_transposed(words, _OUTER, gradient[: len(_positions(words, _OUTER + 2)) - 1], inner)
    for index in range(size):
        gradient[index] *= widths[index]
    _add_transposed(words, _INNER, inner, gradient)
    back = _stretch(words, gradient[:size], stretches)

    precisions, parts = _floats(words, _PRECISIONS), _floats(words, _PRIOR_PARTS)
    for index in range(len(stretches)):
        own, stretch = parts[index * len(ratios) : (index + 1) * len(ratios)], stretches[index]
        precision = precisions[index]
        for scale in range(len(ratios)):
            precision += own[scale] * (ratios[scale] - 1)
        factor = (stretch * back[index] * along[index] + 1) * (1 - stretch**-2) / precision
        for scale in range(len(ratios)):
            slopes[scale] += factor * own[scale] * ratios[scale]
        density += np.log(stretch)
    for scale in range(len(ratios) - 1):
        # As in credrank.model.priors.
        linear, quadratic, factor, power, weight, knee = priors[6 * scale : 6 * scale + 6]
        linear, log_scale = linear - counts[scale], point[size + scale]
        tail, past = factor * np.exp(power * log_scale), np.exp(2 * (log_scale - knee))
        density += (linear + quadratic * log_scale) * log_scale + tail + weight * np.log1p(past)
        linear += 2 * quadratic * log_scale + power * tail + 2 * weight * past / (1 + past)
        gradient[size + scale] = slopes[scale] + linear
    return density - _dot(pull, parameters) / 2


@callback(types.int64(types.uint64, _DOUBLES, _DOUBLES, _DOUBLES, types.voidptr))
def density_callback(size: int, point: Any, gradient: Any, density: Any, buffer: Any) -> int:
    """Serve nutpie, which takes a positive code for a divergence."""
    words = carray(buffer, carray(buffer, _END + 1, np.uint64)[_END], np.uint64)
    slope = carray(gradient, size)
    density[0] = log_density(words, carray(point, size), slope, np.bool_(True))
    return 0 if np.isfinite(density[0] + slope.sum()) else 3


@callback(types.int64(types.uint64, types.uint64, _DOUBLES, _DOUBLES, types.voidptr))
def draw_callback(size: int, out_size: int, point: Any, out: Any, buffer: Any) -> int:
    """Give nutpie the values to keep for a draw."""
    words = carray(buffer, carray(buffer, _END + 1, np.uint64)[_END], np.uint64)
    unwhiten(words, carray(point, size), carray(out, out_size))
    return 0
