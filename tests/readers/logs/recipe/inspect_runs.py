"""Write the logs in ../inspect-runs with Inspect's mock model. The answers are simulated."""

from tempfile import TemporaryDirectory

import inspect_ai
from inspect_ai import Epochs, Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import ProvenanceData, invalidate_samples, write_eval_log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver

RIGHT, FAILS = set(), set()


@solver
def answer(agent_url=None):
    async def solve(state, generate):
        attempt = state.metadata["number"], state.epoch
        if attempt in FAILS:
            raise RuntimeError("sandbox down")
        text = state.target.text if attempt in RIGHT else "0"
        state.output = ModelOutput.from_content("mock", text)
        return state

    return solve


@inspect_ai.task
def sums(size=4, agent_url=None):
    samples = [
        Sample(input=f"{n}+8", target=str(n + 8), metadata={"number": n, "odd": n % 2 == 1})
        for n in range(1, size + 1)
    ]
    return Task(MemoryDataset(samples), solver=answer(agent_url), scorer=match())


def script(right, fails=()):
    """Set the questions, or the (question, epoch) pairs, that go right and that raise."""
    for chosen, given in ((RIGHT, right), (FAILS, fails)):
        chosen.clear()
        chosen.update(each if isinstance(each, tuple) else (each, 1) for each in given)


def run(model, task, **options):
    model = model and f"mockllm/{model}"
    return inspect_ai.eval(task, model, log_dir=scratch, display="none", **options)[0]


def keep(log, name):
    # Transcripts and tracebacks are long, and name the folders of the machine.
    log = log.model_copy(update={"samples": list(log.samples), "reductions": None})
    log.eval.revision = None
    for each in [log, *log.samples]:
        if each.error:
            each.error.traceback = each.error.traceback_ansi = ""
    for sample in log.samples:
        sample.events, sample.messages, sample.error_retries = [], [], []
    write_eval_log(log, f"../inspect-runs/{name}.eval")
    return log


def shuffled(seed):
    dataset = MemoryDataset([each.model_copy(update={"id": None}) for each in sums(6).dataset])
    dataset.shuffle(seed)
    return Task(dataset, solver=answer(), scorer=match())


with TemporaryDirectory() as scratch:
    for model, right, seed in (("ash", [1, 2, 3, 4], 1), ("birch", [1, 2], 2)):
        script(right)
        keep(run(model, shuffled(seed)), f"shuffled/{model}")

    for port, right in ((8001, [1, 2]), (8002, [1])):
        script(right)
        keep(run(None, sums(2, f"http://agent.example:{port}")), f"agents/{port}")

    for model, right, fails in (("ash", [1], [2, 3, 4]), ("birch", [1, 2, 3], [])):
        script(right, fails)
        log = keep(run(model, sums(), fail_on_error=False, score_on_error=True), f"errors/{model}")
    author = ProvenanceData(author="mock")
    keep(invalidate_samples(log, [log.samples[0].uuid], author), "copies/birch-invalidated")
    rescored = inspect_ai.score(
        log, match(location="exact", numeric=True), action="append", display="none"
    )
    keep(rescored, "copies/birch-scored")

    script([1], fails=[3])
    first = run("cedar", sums(), max_samples=1)
    script([1, 3])
    (retried,) = inspect_ai.eval_retry(first, log_dir=scratch, display="none")
    keep(retried, "retried/second")
    keep(first, "retried/first")

    for model, right in (("ash", [(1, 1), (2, 1)]), ("birch", [(1, 1), (1, 2), (1, 3)])):
        script(right)
        keep(run(model, sums(2), epochs=Epochs(3, "pass_at_3")), f"reducer/{model}")
