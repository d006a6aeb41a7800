"""What the compiled engine saves over PyMC's, and what each of its two shortcuts saves."""

import types
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import numba
import numpy as np
import pandas as pd
from nutpie.compiled_pyfunc import from_pyfunc

import credrank as cr
from benchmarks.common import markdown, timed
from credrank._compiled import BY_ADDRESS
from credrank.inference.engines import density
from credrank.inference.engines.compiled import Compiled
from tests.studies.public_data import data_file

DATA = {
    "SWE-bench Verified": ("swebench-verified.jsonl", {}),
    "Football": ("international-football.csv", {"order_effect": True, "dynamic": False}),
}
ROUNDS = 5


def through_python():
    """The same density through nutpie's public interface, which calls it from Python."""
    native = Compiled.compile

    def compile_(engine):
        model = native(engine)
        words, size = model.user_data, model.n_dim

        def logp(point):
            gradient = np.empty(size)
            return density.evaluate(words, density.VALUE, point[None], gradient[None])[0], gradient

        def expand(point):
            out = np.empty(size)
            density.evaluate(words, density.PARAMETERS, point[None], out[None])
            return {"draw_values": out}

        outputs = [np.dtype(float)], [(size,)], ["draw_values"]
        start = model.initial_point_func
        return from_pyfunc(
            size, lambda: logp, lambda *_: expand, *outputs, make_initial_point_fn=start
        )

    return patch.object(Compiled, "compile", compile_)


@cache
def with_library_log(kernel):
    """A family's kernel with `np.log` for `vector_log`."""
    plain = types.FunctionType(kernel.__code__, kernel.__globals__ | {"vector_log": np.log})
    return numba.cfunc(BY_ADDRESS, fastmath=density._SIMD, error_model="numpy")(plain)


VARIANTS = {
    "Compiled (the default)": ExitStack,
    "Compiled, through nutpie's public interface": through_python,
    "Compiled, with the library's logarithm": lambda: patch.object(
        density, "_compiled", with_library_log
    ),
}


@patch("credrank.inference.split_hmc.MIN_TUNE", np.inf)  # NUTS in every row
def main():
    table = {}
    for title, (name, options) in DATA.items():
        data, times = cr.read(data_file(name)), {}
        for _ in range(ROUNDS):  # in turn, so that a slow spell falls on all alike
            for variant, context in VARIANTS.items():
                with context():
                    took, fit = timed(cr.fit, data, progress=False, **options)
                times[variant] = min(took, times.get(variant, np.inf))
        times["PyMC"], other = timed(cr.fit, data, engine="pymc", progress=False, **options)
        one, two = fit.summary(), other.summary()
        errors = np.sqrt(one.sd**2 / one.ess_bulk + two.sd**2 / two.ess_bulk)
        gap = ((one["mean"] - two["mean"]).abs() / errors).max()
        table[title] = {variant: f"{took:.2f} s" for variant, took in times.items()}
        table[title]["Largest gap between the engines' means"] = f"{gap:.1f} Monte Carlo errors"
    print(markdown(pd.DataFrame(table).reset_index(names="Engine")))


if __name__ == "__main__":
    main()
