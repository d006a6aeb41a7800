"""A run's settings: flat, veiled, and compared unless they are known to be harmless."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from credrank._display import listed
from credrank._options import flag
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, content_name
from credrank.readers.harnesses.veil import Veil, is_id, is_named, snake

# Each is matched against the end of every part of a dotted name. They say what is not compared,
# so that a rotated key makes no new player. What is shown is for `veil.py` to say.
_CREDENTIAL = re.compile(
    r"^(key|token)$|(^|_)(api_?keys?|(access|secret|private|subscription)_key(_id)?|secrets?"
    r"|(hf|api|auth|access|bearer|session|refresh)_token|passw(or)?d|credentials?|cookies?"
    r"|auth|authorization|authentication)$"
)
_OF_ONE_RUN = re.compile(r"(^|_)((run|request|job|trace)_id|timestamp|log_(dir|path))$")
# This one is matched against the whole name: a solver's timeout, or a cache's bits, can matter.
_HOW_IT_RAN = re.compile(
    r"^(use_)?cache$|^\w*timeout$|(^|[_.])(retries|connections|concurrent|concurrency|batch(\..*)?"
    r"|batch_size|device|device_map(\..*)?|cache_dir|cache_prompt|seed|parallel_size"
    r"|parallelize|memory_utilization"
    r"|memory_per_gpu|offload_folder|trust_remote_code|verify_certificate)$"
)
# After a setting's name in `player=`, it keeps the values as digests.
_VEILED = "#"


def cleaned(run: Run, veil: Veil) -> Run:
    """Flatten the settings, and hide all that is not known to be safe before anything shows it."""

    def shown(settings: Mapping[str, Any]) -> dict[str, Any]:
        flat = {veil.key(key): value for key, value in _flat(settings)}
        return {key: veil.setting(key, value) for key, value in flat.items()}

    place = {"file": run.path.stem, "folder": run.path.absolute().parent.name}
    return replace(
        run,
        model=veil.name(run.model),
        task=veil.name(run.task, "task"),
        groups=[veil.name(str(group), "task") for group in run.groups],
        status=veil.name(str(run.status), "status"),
        samples=[
            each if is_id(each.question) else replace(each, question=content_name(each.question))
            for each in run.samples
        ],
        place={key: veil.file(name, key) for key, name in place.items()} | dict(run.place),
        # The name 'model' is taken, and a task's own is most often its grader.
        task_arguments=shown(
            {
                "task_args.model" if key == "model" else key: value
                for key, value in run.task_arguments.items()
            }
        ),
        task_details=shown(run.task_details),
        model_arguments=shown(run.model_arguments),
        setup=shown(run.setup),
    )


def is_secret(key: str) -> bool:
    """Tell the name of a credential."""
    return _names(_CREDENTIAL, key)


def telling(settings: Mapping[str, Any]) -> dict[str, str]:
    """Keep the settings that could change a model's answers."""
    return {
        key: str(value) for key, value in settings.items() if not _HOW_IT_RAN.search(snake(key))
    }


def identity(run: Run) -> dict[str, str]:
    """Return all that makes the run's player what it is."""
    return telling({**run.setup, **run.model_arguments})


def differences(settings: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Return the keys that do not have one value throughout, with their values."""
    keys = dict.fromkeys(key for each in settings for key in each)
    return {
        key: list(dict.fromkeys(str(each.get(key)) for each in settings))
        for key in keys
        if any(each.get(key) != settings[0].get(key) for each in settings)
    }


def every_setting(run: Run) -> dict[str, Any]:
    """Return what `player=` and `run=` may name."""
    logged = {**run.task_details, **run.setup, **run.model_arguments, **run.task_arguments}
    return {**run.place, **logged, "model": run.place.get("model", run.model)}


def find_setting(asked: str, runs: Sequence[Run], veil: Veil) -> str:
    """Find a setting by its name, by the end of its dotted name, or by its place in the log."""
    keys = sorted({key for run in runs for key in every_setting(run)})
    asked = asked.removesuffix(_VEILED)
    if asked in keys:
        return asked
    found = [key for key in keys if is_named(key, asked) or is_named(key, veil.key(asked))]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"Several settings are named {asked!r}; use one of {listed(found, 30)}.")
    varying = differences([every_setting(run) for run in runs])
    keys.sort(key=lambda key: key not in varying)
    raise InputError(f"No run has the setting {asked!r}. They have: {listed(keys, 30)}.")


def player_hint(keys: Sequence[str], runs: Sequence[Run]) -> str:
    """Write a `player=` that shows no hidden value to a user who only follows the hint."""
    settings = [every_setting(run) for run in runs]
    hidden = {key for key in keys for each in settings if str(each.get(key)).startswith("#")}
    return flag("player", ",".join(key + _VEILED * (key in hidden - {"model"}) for key in keys))


def _flat(settings: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if value is None or is_secret(key) or _names(_OF_ONE_RUN, key):
            continue
        if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from _flat(value, f"{key}.")
        else:
            yield key, value


def _names(pattern: re.Pattern[str], key: str) -> bool:
    return any(map(pattern.search, snake(key).split(".")))
