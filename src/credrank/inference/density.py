"""The model's log density and gradient, compiled once for data of every size.

This is the density of `build.build_model` up to a constant, and the tests hold it to that.
Native code calls it without the GIL, so chains run on every core. The data arrive in one
buffer of 8-byte words, whose head holds the offset of each array.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from credrank._compiled import callback, kernel
from credrank.inference.geometry import Geometry
from credrank.model.likelihood import Floats
from credrank.model.problem import Problem
from credrank.model.spec import EFFECT_SD, VARIANCE_RATE, VARIANCE_SHAPE

# Sums may be reordered for SIMD, but NaN and infinity keep their meaning.
_SIMD = {"reassoc", "contract", "arcp"}
(
    _SCALARS,
    _MODE,
    _WIDTHS,
    _DIRECTIONS,
    _STRETCHES,
    _SHARES,
    _FEATURES,
    _SETTINGS,
    _TOTALS,
    _GAMES,
    _FIRST_ROW,
    _OPPONENT,
    _SETTING_OF,
    _UNBROKEN,
    _END,
) = range(15)


def pack(problem: Problem, geometry: Geometry) -> NDArray[np.uint64]:
    """Lay the problem out as the compiled functions read it."""
    rows, weight = problem.likelihood, geometry.weight
    settings, setting_of = np.unique(rows.settings, axis=0, return_inverse=True)
    # With h = exp(lead / 2), a row adds (wins + ties / 2) lead + ties log(nu)
    # - games log(h^2 + nu h + 1). The first two terms are linear in the parameters.
    totals = rows.contrasts.T @ (rows.wins + rows.ties / 2)
    if rows.davidson:
        totals[-1] = rows.ties.sum()
    fixed_precision = 0 if problem.spec.prior_sd is None else problem.spec.prior_sd**-2
    prior = [fixed_precision, VARIANCE_SHAPE, VARIANCE_RATE, EFFECT_SD**-2]
    floats: list[Any] = [
        [*prior, rows.davidson, *rows.features.shape, *settings.shape, geometry.variance],
        geometry.mode,
        geometry.widths,
        geometry.directions,
        geometry.stretches,
        geometry.prior_shares(rows.players),
        rows.features.T,
        settings.T,
        weight * totals,
        weight * rows.games,
    ]
    first_row = np.searchsorted(rows.a, np.arange(rows.players + 1))
    # Where a player's rows run through the next players in turn, they need no look-ups.
    in_turn = rows.b - rows.a == np.arange(len(rows.a)) - first_row[rows.a] + 1
    unbroken = np.bincount(rows.a[~in_turn], minlength=rows.players) == 0
    positions: list[Any] = [first_row, rows.b, setting_of, unbroken]
    arrays = [np.ravel(part).astype(np.float64).view(np.uint64) for part in floats]
    arrays += [np.ravel(part).astype(np.uint64) for part in positions]
    offsets = np.cumsum([_END + 1, *map(len, arrays)]).astype(np.uint64)
    return np.concatenate([offsets, *arrays])


_intrinsic: Any = intrinsic  # its stubs do not drop the first parameter as numba does


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@_intrinsic
def _bits(context: Any, value: Any) -> Any:
    return types.int64(types.float64), _reinterpret


@_intrinsic
def _from_bits(context: Any, value: Any) -> Any:
    return types.float64(types.int64), _reinterpret


@kernel(inline="always")
def _log(value: float) -> float:
    """Take the log of a finite number of at least 1 without a call, so that loops vectorise."""
    bits = _bits(value)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa within a factor sqrt(2) of 1
    mantissa = _from_bits(bits - (exponent << 52))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    # The series of 2 artanh(ratio), good to 1e-14, in pairs of terms that need not wait in line.
    fourth = square * square
    tail = (2 / 9 + square * (2 / 11)) + fourth * (2 / 13 + square * (2 / 15))
    series = (2 + square * (2 / 3)) + fourth * ((2 / 5 + square * (2 / 7)) + fourth * tail)
    return np.int32(exponent) * 0.6931471805599453 + ratio * series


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
def _positions(words: NDArray[np.uint64], part: int) -> NDArray[np.uint64]:
    return words[words[part] : words[part + 1]]


@kernel(inline="always")
def _floats(words: NDArray[np.uint64], part: int) -> Floats:
    return _positions(words, part).view(np.float64)


@kernel(fastmath=_SIMD)
def _stretch(words: NDArray[np.uint64], vector: Floats) -> None:
    """Apply the whitening's symmetric part in place; its directions are orthogonal."""
    directions, stretches, size = (
        _floats(words, _DIRECTIONS),
        _floats(words, _STRETCHES),
        len(vector),
    )
    for index in range(len(stretches)):
        direction = directions[index * size : (index + 1) * size]
        _add(vector, stretches[index] * _dot(direction, vector), direction)


@kernel(fastmath=_SIMD)
def _unwhiten(words: NDArray[np.uint64], point: Floats, out: Floats, growth: Floats) -> float:
    """Write the parameters, followed by the log variance if that is learned.

    Also write how much each coordinate grew with the scale, and return the log Jacobian of that.
    """
    mode, widths, shares = _floats(words, _MODE), _floats(words, _WIDTHS), _floats(words, _SHARES)
    for index in range(len(point)):
        out[index] = point[index]
    _stretch(words, out[: len(mode)])
    growth[:] = 1
    log_ratio = 0.0
    if len(point) > len(mode):
        log_ratio = (point[-1] - np.log(_floats(words, _SCALARS)[9])) / 2
        for player in range(len(shares)):
            growth[player] = np.exp(shares[player] * log_ratio)
    for index in range(len(mode)):
        out[index] = growth[index] * (mode[index] + widths[index] * out[index])
    return log_ratio * shares.sum()


@kernel(fastmath=_SIMD)
def _normalisers(root_odds: Floats, games: Floats, tie_odds: float) -> tuple[float, float]:
    """Sum the rows' log normalisers and expected ties; leave expected scores in `root_odds`."""
    total = ties = 0.0
    for row in range(len(games)):
        win, tie = root_odds[row] * root_odds[row], tie_odds * root_odds[row]
        normaliser = win + tie + 1
        share = games[row] / normaliser
        total += games[row] * _log(normaliser)
        ties += share * tie
        root_odds[row] = share * (win + tie / 2)
    return total, ties


@kernel(fastmath=_SIMD)
def _log_likelihood(words: NDArray[np.uint64], parameters: Floats, slope: Floats) -> float:
    scalars = _floats(words, _SCALARS)
    davidson, players, traits = scalars[4] > 0, int(scalars[5]), int(scalars[6])
    kinds, effects = int(scalars[7]), int(scalars[8])
    features, settings = _floats(words, _FEATURES), _floats(words, _SETTINGS)
    games, totals = _floats(words, _GAMES), _floats(words, _TOTALS)
    first_row, opponent = _positions(words, _FIRST_ROW), _positions(words, _OPPONENT)
    setting_of, unbroken = _positions(words, _SETTING_OF), _positions(words, _UNBROKEN)

    # One exponential for each player and each distinct setting, none for a pair.
    up, boost = parameters[:players].copy(), np.zeros(kinds)
    for trait in range(traits):
        _add(up, parameters[players + trait], features[trait * players : (trait + 1) * players])
    for effect in range(effects):
        coefficient = parameters[players + traits + effect]
        _add(boost, coefficient, settings[effect * kinds : (effect + 1) * kinds])
    down = np.empty(players)
    for player in range(players):
        up[player] = np.exp(up[player] / 2)
        down[player] = 1 / up[player]
    for kind in range(kinds):
        boost[kind] = np.exp(boost[kind] / 2)

    by_row = np.empty(len(games))
    for player in range(players):
        own, start, stop = up[player], first_row[player], first_row[player + 1]
        if unbroken[player]:
            later, odds = down[player + 1 :], by_row[start:stop]
            for index in range(len(odds)):
                odds[index] = own * later[index]
        else:
            for row in range(start, stop):
                by_row[row] = own * down[opponent[row]]
    for row in range(len(games) if effects else 0):
        by_row[row] *= boost[setting_of[row]]
    tie_odds = np.exp(parameters[-1]) if davidson else 0.0
    normalisers, expected_ties = _normalisers(by_row, games, tie_odds)

    slope[:] = 0
    for player in range(players):
        own, start, stop = 0.0, first_row[player], first_row[player + 1]
        if unbroken[player]:
            later, expected = slope[player + 1 :], by_row[start:stop]
            for index in range(len(expected)):
                own += expected[index]
                later[index] += expected[index]
        else:
            for row in range(start, stop):
                own += by_row[row]
                slope[opponent[row]] += by_row[row]
        slope[player] -= own
    for trait in range(traits):
        slope[players + trait] = _dot(features[trait * players : (trait + 1) * players], slope)
    boost[:] = 0
    for row in range(len(games) if effects else 0):
        boost[setting_of[row]] -= by_row[row]
    for effect in range(effects):
        column = settings[effect * kinds : (effect + 1) * kinds]
        slope[players + traits + effect] = _dot(column, boost)
    if davidson:
        slope[-1] = -expected_ties
    _add(slope, 1.0, totals)
    return _dot(totals, parameters) - normalisers


@kernel(fastmath=_SIMD)
def log_density(words: NDArray[np.uint64], point: Floats, gradient: Floats) -> float:
    """Return the log density at a whitened point, and write its gradient."""
    scalars, widths = _floats(words, _SCALARS), _floats(words, _WIDTHS)
    precision, shape, rate, effect_precision = scalars[0], scalars[1], scalars[2], scalars[3]
    players, size = int(scalars[5]), len(widths)
    parameters, growth = np.empty(len(point)), np.empty(size)
    density = _unwhiten(words, point, parameters, growth)
    density += _log_likelihood(words, parameters[:size], gradient[:size])

    strengths, effects = parameters[:players], parameters[players:size]
    half_squares = _dot(strengths, strengths) / 2
    if len(point) > size:
        precision = np.exp(-point[size])
        density -= (shape + players / 2) * point[size] + rate * precision
        gradient[size] = (rate + half_squares) * precision - (shape + players / 2)
    density -= precision * half_squares + effect_precision * _dot(effects, effects) / 2
    _add(gradient, -precision, strengths)
    _add(gradient[players:], -effect_precision, effects)

    shares = _floats(words, _SHARES)
    for player in range(players if len(point) > size else 0):
        gradient[size] += shares[player] * (gradient[player] * strengths[player] + 1) / 2
    for index in range(size):
        gradient[index] *= growth[index] * widths[index]
    _stretch(words, gradient[:size])
    return density


_DOUBLES = types.CPointer(types.double)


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
