"""A run's settings: flat, free of secrets, and compared unless they are known to be harmless."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from credrank._display import listed
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, digest

# Each is matched against the end of every part of a dotted name.
_CREDENTIAL = re.compile(
    r"^(key|token)$|(^|_)(api_?keys?|(access|secret|private|subscription)_key(_id)?|secrets?"
    r"|(hf|api|auth|access|bearer|session|refresh)_token|passw(or)?d|credentials?|cookies?"
    r"|auth|authorization|authentication)$"
)
_PERHAPS_SECRET = re.compile(r"(^|_)(key|token|headers?|env|auth_\w+)$")
_OF_ONE_RUN = re.compile(r"(^|_)((run|request|job|trace)_id|timestamp|log_(dir|path))$")
# This one is matched against the whole name: a solver's timeout, or a cache's bits, can matter.
_HOW_IT_RAN = re.compile(
    r"^(use_)?cache$|^\w*timeout$|(^|[_.])(retries|connections|concurrent|concurrency|batch(\..*)?"
    r"|batch_size|device|device_map(\..*)?|cache_dir|cache_prompt|seed|parallel_size"
    r"|parallelize|memory_utilization"
    r"|memory_per_gpu|offload_folder|trust_remote_code|verify_certificate)$"
)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^?\s]*\?)([^#\s]\S*)")
_TOKEN = re.compile(r"\b(sk-[\w-]*|hf_|ghp_)[A-Za-z0-9]{20}[\w-]*|\bBearer \S{8,}")
_LONGEST = 60


def cleaned(run: Run) -> Run:
    """Flatten the settings, and take the secrets out before anything can show them."""
    return replace(
        run,
        model=scrubbed(run.model),
        # The name 'model' is taken, and a task's own is most often its grader.
        task_arguments={
            "task_args.model" if key == "model" else key: value
            for key, value in _flat(run.task_arguments)
        },
        task_details=dict(_flat(run.task_details)),
        model_arguments=dict(_flat(run.model_arguments)),
        setup=dict(_flat(run.setup)),
    )


def scrubbed(text: str) -> str:
    """Take logins and tokens out of a text. An address keeps only a digest of its query."""
    text = _QUERY.sub(lambda found: found[1] + _mask(found[2]), _LOGIN.sub("", text))
    return _TOKEN.sub(lambda found: _mask(found[0]), text)


def is_secret(key: str) -> bool:
    """Tell the name of a credential."""
    return _names(_CREDENTIAL, key)


def telling(settings: Mapping[str, Any]) -> dict[str, str]:
    """Keep the settings that could change a model's answers."""
    return {
        key: str(value) for key, value in settings.items() if not _HOW_IT_RAN.search(_snake(key))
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
    place = {"file": run.path.stem, "folder": run.path.absolute().parent.name}
    logged = {**run.task_details, **run.setup, **run.model_arguments, **run.task_arguments}
    return place | logged | {"model": run.model}


def find_setting(asked: str, runs: Sequence[Run]) -> str:
    """Find a setting by its name, by the end of its dotted name, or by its place in the log."""
    keys = sorted({key for run in runs for key in every_setting(run)})
    if asked in keys:
        return asked
    found = [key for key in keys if key.endswith(f".{asked}") or asked.endswith(f"args.{key}")]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"Several settings are named {asked!r}; use one of {listed(found, 30)}.")
    varying = differences([every_setting(run) for run in runs])
    keys.sort(key=lambda key: key not in varying)
    raise InputError(f"No run has the setting {asked!r}. They have: {listed(keys, 30)}.")


def shortened(value: object) -> str:
    """Fit a value on one line, so that different values still look different."""
    text = str(value)
    if len(text) <= _LONGEST and text.isprintable():
        return text
    return f"{' '.join(text.split())[: _LONGEST // 2]}... {_mask(text)}"


def _flat(settings: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if value is None or is_secret(key) or _names(_OF_ONE_RUN, key):
            continue
        if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from _flat(value, f"{key}.")
        elif not isinstance(value, str | list):
            yield key, value
        elif _names(_PERHAPS_SECRET, key) and str(value).lower() not in ("true", "false"):
            yield key, _mask(value)
        else:
            yield key, scrubbed(str(value))


@lru_cache(maxsize=4096)
def _names(pattern: re.Pattern[str], key: str) -> bool:
    return any(map(pattern.search, _snake(key).split(".")))


def _snake(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", key).lower()


def _mask(value: Any) -> str:
    return f"#{digest(value)[:6]}"
