"""The model's log density and gradient, compiled once for every term, family and size.

This is the density of the PyMC graph up to a constant, and the tests hold it to that. Terms
arrive as sparse matrices, and the family as the address of its kernel. All of it lies in one
buffer of 8-byte words, whose head holds the offset of each array.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import carray
from numpy.typing import NDArray
from scipy import sparse

from credrank._compiled import BY_ADDRESS, call_address, callback, helper, kernel
from credrank._types import Floats
from credrank.inference.approximation import Approximation
from credrank.inference.scales import ScaleSpace
from credrank.inference.whitening import whiten_terms
from credrank.model.design import Design
from credrank.model.families.logarithm import vector_exp, vector_log
from credrank.model.grouping import marks, with_dense_columns

Words = NDArray[np.uint64]
_Views = tuple[Words, Floats]  # of one buffer; a view at each use is slow to compile
# At a point's scales: each prior's precision over its typical one, where the mode has slid to, how
# much each coordinate and each direction has grown, and how far the point lies along each one.
_Shape = tuple[Floats, Floats, Floats, Floats, Floats]

# Sums may be reordered for SIMD, but NaN and infinity keep their meaning.
_SIMD = {"reassoc", "contract", "arcp"}
# These are NumPy's integers, since numba compiles a function anew for each of Python's.
# A sparse matrix takes three places: its values, their columns, and each row's first entry.
_MAP, _PRIOR, _INNER, _OUTER, _RARE_EFFECTS = np.arange(0, 15, 3)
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
    _SIDES,
    _BLOCKS,
    _EFFECTS,
    _EFFECT_PLACES,
    _UNBROKEN,
    _PATTERNS,
    _PATTERN_PLACES,
    _SLIDES,
    ADDRESS,
    END,
) = np.arange(15, 39)
# Beside task 0, the gradient alone: the value too, as split HMC asks, or the point's parameters.
VALUE, PARAMETERS = 1, 2
# The likelihood takes whole slots with about so many rows at a time, which stay in cache.
BLOCK_ROWS = 1024
_ONE = np.uint64(1)  # an unsigned position needs no check for a negative one
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)  # a word holds both sides of a row


def pack(design: Design, approximation: Approximation) -> Words:
    """Lay the model out as the compiled functions read it."""
    rows, layout, scales = design.likelihood, design.layout, approximation.scales
    prior, space = layout.prior_precision(scales), ScaleSpace(layout)
    precision, mode = approximation.precision(rows), approximation.mode - layout.means
    whitening = whiten_terms(layout, precision, prior)
    counts = rows.weighted(approximation.weights).counts
    kernels = rows.family.kernel, rows.family.slope_kernel or rows.family.kernel
    rare, effects, effect_places = with_dense_columns(rows.effects)
    own, patterns, pattern_places = with_dense_columns(rows.slots.map)
    first_row = rows.first_row
    blocks = np.r_[0, np.flatnonzero(np.diff(first_row[:-1] // BLOCK_ROWS)) + 1, len(rows.slots)]
    # A block whose rows run through the next slots in turn needs no look-ups.
    in_turn = rows.b - rows.a == np.arange(len(rows.a)) - first_row[rows.a] + 1
    nothing = sparse.csr_array((0, 0))
    parts: dict[Any, Any] = {
        _SCALE_PRIORS: space.sampled_priors(scales).astype(float),
        _TYPICAL_LOG_SCALES: np.log(space.joined(scales)),
        _SCALE_NUMBERS: (numbers := layout.scale_numbers(scales)),
        _MEANS: layout.means,
        _MODE: mode,
        _SLIDES: whitening.slides(precision, prior, mode, marks(numbers, space.size + 1)[:, :-1]),
        _WIDTHS: whitening.widths,
        _DIRECTIONS: whitening.directions,
        _PRECISIONS: whitening.precisions,
        _PRIOR_PARTS: whitening.prior_parts @ marks(numbers, space.size + 1),
        _SHARES: whitening.prior_shares,
        _LINEAR: rows.pulls(rows.family.linear_part @ counts),
        _COUNTS: np.concatenate(np.split(counts, first_row[blocks[1:-1]], axis=1), axis=None),
        _FAMILY: np.array([*(_compiled(k).address for k in kernels), layout.family_places.start]),
        ADDRESS: np.array([log_density.address]),
        _FIRST_ROW: first_row,
        _SIDES: rows.a.astype(np.int64) << 32 | rows.b,
        _BLOCKS: blocks,
        _EFFECTS: effects,
        _EFFECT_PLACES: effect_places,
        _PATTERNS: patterns,
        _PATTERN_PLACES: pattern_places,
        _UNBROKEN: np.diff(np.r_[0, np.cumsum(~in_turn)][first_row[blocks]]) == 0,
    }
    for place, matrix in (
        (_MAP, own),
        (_RARE_EFFECTS, rare if rare.nnz else nothing),
        (_PRIOR, prior),
        *zip((_INNER, _OUTER), whitening.sparse_part or (nothing, nothing), strict=True),
    ):
        parts |= dict(enumerate((matrix.data, matrix.indices, matrix.indptr), int(place)))
    arrays = [
        part.view(np.uint64) if part.dtype.kind == "f" else part.astype(np.uint64)
        for part in (np.ravel(parts[place]) for place in range(END))
    ]
    offsets = np.cumsum([END + 1, *map(len, arrays)]).astype(np.uint64)
    return np.concatenate([offsets, *arrays])


@cache  # also keeps the code alive for as long as a buffer may hold its address
def _compiled(family_kernel: Callable[..., float]) -> Any:
    return callback(BY_ADDRESS, fastmath=_SIMD)(family_kernel)


@helper(fastmath=_SIMD)
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@helper(fastmath=_SIMD)
def _add(target: Floats, factor: float, source: Floats) -> None:
    for index in range(len(source)):
        target[index] += factor * source[index]


@helper()
def _clear(target: Floats) -> Floats:
    for index in range(len(target)):
        target[index] = 0
    return target


@helper()
def _zeros(size: int) -> Floats:
    return _clear(np.empty(size))


@helper()
def _positions(words: _Views, part: int) -> Words:
    whole = words[0]
    return whole[whole[part] : whole[part + 1]]


@helper()
def _floats(words: _Views, part: int) -> Floats:
    return words[1][words[0][part] : words[0][part + 1]]


@helper()
def _multiply(words: _Views, matrix: int, vector: Floats) -> Floats:
    values, columns = _floats(words, matrix), _positions(words, matrix + 1)
    starts = _positions(words, matrix + 2)
    product = np.empty(len(starts) - 1)
    for row in range(len(product)):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry] * vector[columns[entry]]
        product[row] = total
    return product


@helper()
def _add_transposed(words: _Views, matrix: int, vector: Floats, target: Floats) -> None:
    values, columns = _floats(words, matrix), _positions(words, matrix + 1)
    starts = _positions(words, matrix + 2)
    for row in range(len(vector)):
        for entry in range(starts[row], starts[row + 1]):
            target[columns[entry]] += values[entry] * vector[row]


@helper(fastmath=_SIMD)
def _stretch(words: _Views, vector: Floats, stretches: Floats) -> Floats:
    """Stretch a vector in place along the orthogonal directions; return how far it lay on each."""
    directions, along = _floats(words, _DIRECTIONS), np.empty(len(stretches))
    for index in range(len(stretches)):
        direction = directions[index * len(vector) : (index + 1) * len(vector)]
        along[index] = _dot(direction, vector)
        _add(vector, (stretches[index] - 1) * along[index], direction)
    return along


@helper(fastmath=_SIMD, inline="always")
def _unwhiten(words: _Views, point: Floats, out: Floats) -> _Shape:
    """Write the parameters, followed by the log of each learned scale."""
    widths, shares = _floats(words, _WIDTHS), _floats(words, _SHARES)
    mode, slides = _zeros(len(widths)), _floats(words, _SLIDES)
    _add(mode, 1.0, _floats(words, _MODE))
    typical, numbers = _floats(words, _TYPICAL_LOG_SCALES), _positions(words, _SCALE_NUMBERS)
    precisions, parts = _floats(words, _PRECISIONS), _floats(words, _PRIOR_PARTS)
    means = _floats(words, _MEANS)
    ratios, stretches, growth = (
        np.empty(len(typical) + 1),
        np.empty(len(precisions)),
        np.empty(len(mode)),
    )
    ratios[-1] = 1
    for scale in range(len(typical)):
        ratios[scale] = np.exp(2 * (typical[scale] - point[len(mode) + scale]))
    for scale in range(len(slides) // len(mode)):
        slide = slides[scale * len(mode) : (scale + 1) * len(mode)]
        _add(mode, (1 - ratios[scale]) / (1 + ratios[scale]), slide)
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
    return ratios, mode, growth, stretches, along


@helper(fastmath=_SIMD, inline="always")
def _log_likelihood(words: _Views, parameters: Floats, slope: Floats, valued: bool) -> float:
    first_row, sides = _positions(words, _FIRST_ROW), _positions(words, _SIDES)
    patterns, pattern_places = _floats(words, _PATTERNS), _positions(words, _PATTERN_PLACES)
    blocks, unbroken = _positions(words, _BLOCKS), _positions(words, _UNBROKEN)
    places, counts = _positions(words, _EFFECT_PLACES), _floats(words, _COUNTS)
    effects, rows, family = (
        _floats(words, _EFFECTS),
        np.uint64(len(sides)),
        _positions(words, _FAMILY),
    )
    address, first = family[0 if valued else 1], family[2]
    outcomes = np.uint64(len(counts)) // max(rows, _ONE)

    # Each row's exp(lead / 2) takes one exponential for each slot, and one for its effects.
    halves, rare = _multiply(words, _MAP, parameters), _multiply(words, _RARE_EFFECTS, parameters)
    inverses, sums, longest = np.empty(len(halves)), _zeros(len(halves)), np.int64(0)
    for column in range(len(pattern_places)):
        pattern = patterns[column * len(halves) : (column + 1) * len(halves)]
        _add(halves, parameters[pattern_places[column]], pattern)
    for slot in range(len(halves)):
        halves[slot] = vector_exp(halves[slot] / 2)
        inverses[slot] = 1 / halves[slot]
    for block in range(len(blocks) - 1):
        longest = np.maximum(
            longest, np.int64(first_row[blocks[block + 1]] - first_row[blocks[block]])
        )
    own_parameters, own_slopes = parameters[first:], np.empty(len(parameters[first:]))
    values, shifts, so_far, total = np.empty(longest), np.empty(longest), np.empty(longest + 1), 0.0
    _clear(slope)
    for block in range(len(blocks) - 1):
        low, high = first_row[blocks[block]], first_row[blocks[block + 1]]
        by_row = values[: high - low]
        if unbroken[block]:
            for slot in range(blocks[block], blocks[block + 1]):
                own, start, stop = halves[slot], first_row[slot], first_row[slot + _ONE]
                for index in range(stop - start):
                    by_row[start - low + index] = own * inverses[slot + _ONE + index]
        else:  # one loop, since the ends of many short ones cannot be foreseen
            for index in range(high - low):
                both = sides[low + index]
                by_row[index] = halves[both >> _HALF] * inverses[both & _LOW_HALF]
        if len(places) or len(rare):
            _clear(shifts[: high - low])
            _add(shifts, 0.5, rare[low:high])
            for column in range(len(places)):
                effect = effects[np.uint64(column) * rows :][low:high]
                _add(shifts, parameters[places[column]] / 2, effect)
            for index in range(len(by_row)):
                by_row[index] *= vector_exp(shifts[index])

        _clear(own_slopes)
        arrays = by_row, counts[outcomes * low :], own_parameters, own_slopes
        total += call_address(address, len(by_row), arrays)
        _add(slope[first:], 1.0, own_slopes)

        # The rows' slopes go back the same way.
        if len(rare):
            for row in range(low, high):
                rare[row] = by_row[row - low]
        for column in range(len(places)):
            slope[places[column]] += _dot(by_row, effects[np.uint64(column) * rows + low :])
        if unbroken[block]:
            for slot in range(blocks[block], blocks[block + 1]):
                own, start, stop = 0.0, first_row[slot], first_row[slot + _ONE]
                for index in range(stop - start):
                    each = by_row[start - low + index]
                    own += each
                    sums[slot + _ONE + index] -= each
                sums[slot] += own
        else:
            own = so_far[0] = 0.0
            for index in range(high - low):
                each = by_row[index]
                sums[sides[low + index] & _LOW_HALF] -= each
                own += each
                so_far[index + _ONE] = own
            for slot in range(blocks[block], blocks[block + 1]):
                sums[slot] += so_far[first_row[slot + _ONE] - low] - so_far[first_row[slot] - low]
    _add_transposed(words, _RARE_EFFECTS, rare, slope)
    _add_transposed(words, _MAP, sums, slope)
    for column in range(len(pattern_places)):
        slope[pattern_places[column]] += _dot(sums, patterns[column * len(sums) :])
    _add(slope, 1.0, _floats(words, _LINEAR))
    return total + _dot(_floats(words, _LINEAR), parameters)


@callback(BY_ADDRESS, fastmath=_SIMD)
def log_density(task: int, place: Any, out: Any, buffer: Any, sizes: Any) -> float:
    """Do a task at a whitened point. `sizes` are the point's and the buffer's.

    It is one function, since numba optimises a function again within each one that calls it.
    """
    floats, valued = carray(buffer, int(sizes[1])), task == VALUE
    words = floats.view(np.uint64), floats
    point, gradient = carray(place, int(sizes[0])), carray(out, int(sizes[0]))
    widths, shares = _floats(words, _WIDTHS), _floats(words, _SHARES)
    slides = _floats(words, _SLIDES)
    numbers, priors = _positions(words, _SCALE_NUMBERS), _floats(words, _SCALE_PRIORS)
    size, values, by_mode = len(widths), np.empty(len(point)), np.empty(len(widths))
    ratios, mode, growth, stretches, along = _unwhiten(words, point, values)
    if task == PARAMETERS:
        for index in range(len(values)):
            gradient[index] = values[index]
        return 0.0
    parameters, slopes, counts = values[:size], _zeros(len(ratios)), _zeros(len(ratios))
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
        gradient[index], by_mode[index] = slope * growth[index], slope * grown
    for scale in range(len(slides) // size):
        pace = 4 * ratios[scale] / (1 + ratios[scale]) ** 2
        slopes[scale] += pace * _dot(by_mode, slides[scale * size :])
    inner = _zeros(len(_positions(words, _INNER + 2)) - 1)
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


def evaluate(words: Words, task: int, points: Floats, out: Floats) -> Floats:
    """Do a task for each row of whitened points. PARAMETERS may overwrite them."""
    found, sizes = np.empty(len(points)), np.array([points.shape[1], len(words)], float)
    _call_on_rows(log_density.address, task, points, out, words.view(np.float64), sizes, found)
    return found


@kernel()
def _call_on_rows(
    address: int,
    task: int,
    points: Floats,
    out: Floats,
    buffer: Floats,
    sizes: Floats,
    found: Floats,
) -> None:
    for row in range(len(points)):
        found[row] = call_address(address, task, (points[row], out[row], buffer, sizes))
