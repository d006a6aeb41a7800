"""Write the logs in ../inspect with Inspect's mock model. The answers are simulated."""

from tempfile import TemporaryDirectory

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, accuracy, match, mean, scorer
from inspect_ai.solver import solver


@solver
def answer():
    async def solve(state, generate):
        weak = "weak" in str(state.model)
        if weak and (state.sample_id, state.epoch) == (4, 2):
            raise RuntimeError("sandbox down")
        right = (state.sample_id + state.epoch) % (2 if weak else 4) != 0
        state.output = ModelOutput.from_content("mock", state.target.text if right else "0")
        return state

    return solve


@scorer(metrics=[accuracy()])
def graded():
    async def score(state, target):
        if state.sample_id == 3:
            return Score.unscored()
        wrong = "P" if state.sample_id == 1 else "I"
        return Score(value="C" if state.output.completion == target.text else wrong)

    return score


@scorer(metrics={"right": [mean()], "short": [mean()]})
def parts():
    async def score(state, target):
        text = state.output.completion
        return Score(value={"right": text == target.text, "short": 1 / len(text)})

    return score


@inspect_ai.task
def sums():
    samples = [Sample(id=i, input=f"{i}+8", target=str(i + 8)) for i in range(1, 5)]
    scorers = [match(), graded(), parts()]
    return inspect_ai.Task(samples, solver=answer(), scorer=scorers, epochs=2, fail_on_error=False)


for model, ending in (("weak", "eval"), ("strong", "json")):
    with TemporaryDirectory() as scratch:
        (log,) = inspect_ai.eval(sums(), f"mockllm/{model}", log_dir=scratch, display="none")
        # Transcripts and tracebacks are long, and name the folders of the machine.
        log.samples = list(log.samples)
        log.reductions = log.eval.revision = None
        for sample in log.samples:
            sample.events = []
            if sample.error:
                sample.error.traceback = sample.error.traceback_ansi = ""
        write_eval_log(log, f"../inspect/{model}.{ending}")
