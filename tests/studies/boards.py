"""Fits of real votes, and the boards that were published from them."""

import pandas as pd

from tests.studies.public_data import data_file

KO_BASELINE, ALPACA_BASELINE = "claude-3.7-sonnet", "gpt4_1106_preview"
KO = {"cluster": "question_id", "drop_missing": True, "order_effect": True}
ALPACA = {"cluster": "instruction"}
BEACH = {"winner": "w_player1,w_player2", "loser": "l_player1,l_player2", "drop_missing": True}
FITS = {
    "SWE-bench Verified": ("swebench-verified.jsonl", {}),
    "Korean Arena-Hard": ("ko-arena-hard.csv.gz", KO),
    "Korean Arena-Hard, length": ("ko-arena-hard.csv.gz", {**KO, "style": "tokens"}),
    "Korean Arena-Hard, style": (
        "ko-arena-hard.csv.gz",
        {**KO, "style": "tokens,headers,lists,bold"},
    ),
    "AlpacaEval": ("alpaca-eval.csv.gz", ALPACA),
    "AlpacaEval, length": ("alpaca-eval.csv.gz", {**ALPACA, "style": "length"}),
    "LLMFAO, joined": ("llmfao.csv", {"cluster": "prompt,worker", "crossed": False}),
    "LLMFAO, by prompt": ("llmfao.csv", {"cluster": "prompt"}),
    "LLMFAO, crossed": ("llmfao.csv", {"cluster": "prompt,worker", "crossed": True}),
    "Beach volleyball": ("beach-volleyball.csv", BEACH),
}


def beside(fit, board, baseline):
    """Our win rates and their standard deviations, in points, joined to a published board."""
    published = pd.read_csv(data_file(f"{board}-reference.csv"), index_col="model")
    rates = 100 * fit.win_rates(baseline)[["win_rate", "sd"]].drop(baseline)
    return rates.add_prefix("own_").join(published, how="inner")
