"""Who played in each run: a model with all of its settings, unless the user names it."""

from dataclasses import replace

from credrank._display import listed
from credrank._notes import Note
from credrank._options import flag
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, grouped
from credrank.readers.harnesses.settings import (
    differences,
    every_setting,
    identity,
    player_hint,
    telling,
)


def named_by(runs: list[Run], keys: list[str]) -> list[Run]:
    """Name the players by the settings that `player=` asks for."""
    named = []
    settings = {run: every_setting(run) for run in runs}
    # A bare value would not say which of several settings a run lacks.
    optional = [key for key in keys if not all(key in each for each in settings.values())]
    for run, known in settings.items():
        values = [f"{key}=" * (key in optional) + str(known[key]) for key in keys if key in known]
        if keys and not values:
            raise InputError(
                f"{run.path.name} has no {listed(keys)} to name its player. Add the model, as in "
                f"{player_hint(['model', *keys], runs)}."
            )
        named.append(replace(run, player="/".join(values)))
    return named


def with_players(runs: list[Run], notes: list[Note]) -> list[Run]:
    """Name every run's player, and say where a name covers several configurations."""
    names: dict[Run, str] = {}
    tasks = grouped(runs, lambda run: run.task)
    for name, own in grouped(runs, lambda run: run.name).items():
        if own[0].player:
            _check_pooled(name, own, notes)
            names |= dict.fromkeys(own, name)
        else:
            names |= _variants(name, own, tasks, notes)
    if len(set(names.values())) == 1 and len(tasks) < len(runs):
        by = "folder" if len({run.path.parent for run in runs}) > 1 else "file"
        raise InputError(
            f"The logs have one player, {names[runs[0]]!r}; a ranking needs at least two. If each "
            f"{by} holds another system, give {flag('player', by)}."
        )
    return [replace(run, player=names[run], side="") for run in runs]


def _check_pooled(player: str, runs: list[Run], notes: list[Note]) -> None:
    models = [telling(run.model_arguments) | {"model": run.model} for run in runs]
    keys = list(dict.fromkeys([*differences(models), *_setup_keys(runs)]))
    if keys:
        notes.append(
            Note("pooled", f"{player!r} pools runs with different settings: {listed(keys)}.")
        )


def _variants(
    model: str, runs: list[Run], tasks: dict[str, list[Run]], notes: list[Note]
) -> dict[Run, str]:
    """Tell apart the variants of one model, such as checkpoints, by the settings that differ."""
    within = [
        key
        for group in grouped(runs, lambda run: run.task).values()
        for key in differences([telling(run.model_arguments) for run in group])
    ]
    across = [k for k in differences([telling(r.model_arguments) for r in runs]) if k not in within]
    shared = [key for key in across if all(_set_by_task(key, tasks[run.task]) for run in runs)]
    across = [key for key in across if key not in shared]
    settings = {run: identity(run) for run in runs}

    def count(keys: list[str]) -> int:
        return len({tuple(map(each.get, keys)) for each in settings.values()})

    # Nested settings and addresses are long, so a name has them only where it needs them.
    keys = [key for key in dict.fromkeys(within) if "." not in key and not key.endswith("url")]
    for key in dict.fromkeys([*within, *across, *_setup_keys(runs)]):
        if count([*keys, key]) > count(keys):
            keys.append(key)
    if split := [key for key in across if key in keys]:
        raise InputError(
            f"{model!r} ran its tasks with different settings ({listed(split)}).",
            f"To rank it as one player give {flag('player', 'model')}, and as "
            f"{count(keys):,}, {player_hint(['model', *keys], runs)}.",
        )
    if shared:
        text = (
            f"The models ran their tasks with different settings ({listed(shared)}), the same for "
            "all on each task, so each is still one player."
        )
        notes.append(Note("task-settings", text))
    variants = {
        run: ", ".join(f"{key}={known[key]}" for key in keys if key in known)
        for run, known in settings.items()
    }
    return {run: f"{model} ({text})" if text else model for run, text in variants.items()}


def _setup_keys(runs: list[Run]) -> list[str]:
    """Find what differs between runs of one task, but for what its arguments brought about."""
    alike = grouped(runs, lambda run: (run.task, str(sorted(run.task_arguments.items()))))
    return [key for same in alike.values() for key in differences([telling(r.setup) for r in same])]


def _set_by_task(key: str, runs: list[Run]) -> bool:
    values = {str(run.model_arguments.get(key)) for run in runs}
    return len(values) == 1 and len({run.model for run in runs}) > 1
