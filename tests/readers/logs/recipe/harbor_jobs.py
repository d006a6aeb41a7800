"""Write two jobs of mock trials with Harbor's own classes and its own mean."""

from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from harbor.metrics.mean import Mean
from harbor.models.job.result import JobResult, JobStats
from harbor.models.trial.result import TrialResult

NOW = datetime(2026, 1, 1, tzinfo=UTC)
# Two attempts at each task. None is a sandbox that did not start.
REWARDS = {"ash": [1, 1, 1, 1, 1, 0, 1, 0], "birch": [1, 0, 1, 0, 0, 0, None, None]}
BROKEN = {
    "exception_type": "EnvironmentStartTimeoutError",
    "exception_message": "",
    "exception_traceback": "",
    "occurred_at": NOW,
}


def trial(model, number, reward):
    task = f"task-{number // 2}"
    return TrialResult(
        task_name=task,
        trial_name=f"{task}__{number}",
        trial_uri=f"jobs/{model}/{task}__{number}",
        task_id={"path": task},
        source="mock",
        task_checksum=task,
        config={"task": {"path": task}, "agent": {"name": "scout", "model_name": model}},
        agent_info={"name": "scout", "version": "1", "model_info": {"name": model}},
        verifier_result=None if reward is None else {"rewards": {"reward": reward}},
        exception_info=BROKEN if reward is None else None,
        started_at=NOW,
    )


for model, rewards in REWARDS.items():
    trials = [trial(model, *each) for each in enumerate(rewards)]
    stats = JobStats.from_trial_results(trials)
    (tally,) = stats.evals.values()
    tally.metrics = [Mean().compute([t.verifier_result.rewards for t in trials if t.reward_valid])]
    job = JobResult(id=uuid4(), started_at=NOW, finished_at=NOW, n_total_trials=8, stats=stats)
    for name, result in {"": job, **{each.trial_name: each for each in trials}}.items():
        path = Path("../harbor", model, name, "result.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result.model_dump_json(exclude={"trial_results"}))
