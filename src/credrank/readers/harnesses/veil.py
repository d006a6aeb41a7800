"""What may be shown of a log: a value that is known to be safe, or else a short digest of it."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import chain
from typing import Any

from credrank.readers.harnesses.runs import Label, digest

# The names under which text is safe if it is also plain. Each is matched against a name's end.
_LABELS = (
    "(sub_?)?(category|subject|topic|domain|discipline|type)|task_?name|repo|split|lang|language"
    "|difficulty|level|benchmark|dataset|suite|version|(question|task|problem|instance)_id"
)
# These are as often the end of a longer name that holds anything, as 'user_task' does.
_WHOLE_LABELS = "(sub_?)?(field|task|set)|source|src|group|kind|mode"
_SETTINGS = (
    "model|(model|agent|dataset)_(name|path|id)|pretrained|peft|delta|tokenizer|checkpoint|adapter"
    "|deployment|judge|grader|agent|solver|scorer|provider|backend|engine|revision|dtype|precision"
    "|quantization|effort|verbosity|reasoning_summary|tool_choice|tool_calls|method|strategy"
    r"|variant|format|sampler|device|region|tools\.\d+\.name|url|endpoint|api_base"
)
_LABEL = re.compile(rf"(^|[_.])({_LABELS})$|^({_WHOLE_LABELS})$")
_SETTING = re.compile(rf"(^|[_.])({_LABELS}|{_WHOLE_LABELS}|{_SETTINGS})$")
_OF_ADDRESS = re.compile(r"(url|endpoint|api_base)$")
_HOST = re.compile(r"[\w.-]+(:\d{1,5})?")
_QUANTITY = re.compile(
    r"(^|[_.])((max|min|num|n)_[a-z_]+|tokens|limit|len|length|size|steps?|budget|seed|top_k"
    r"|timeout|year|rating)$"
)
# This only takes back what a known name or `player=` would allow. Nothing relies on it alone.
_DOUBTFUL = re.compile(
    r"(key|token|secret|pwd|passw(or)?d|passphrase|jwt|bearer|cookie|signature"
    r"|(^|[_.])(pass|pin|code|auth\w*|headers?|env|query(_params)?))(\.|$)"
)
_TRIVIAL = re.compile(r"|true|false|none|null|-?\d{1,3}(\.\d+)?(e-\d+)?", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d{1,10}(\.\d+)?(e[-+]?\d+)?")
_KEY_WORD = re.compile(
    r"([A-Z]?[a-z]{1,16}([A-Z][a-z]{2,15})*[A-Z]{0,3}|[A-Z]{1,12})?(\d{1,3}[a-z]?)?"
)
_PLAIN = re.compile(r"[\w .,+&'#()\[\]/:@-]{1,120}")
_PAIR = re.compile(r"(\w+)=([\w.#-]*)")
_DIGEST = re.compile(r"([\w.-]*)#[0-9a-f]{2,4}(-\d+)?")
_COMMAND_OR_LOGIN = re.compile(r"(^|\s)--?\w|^exec:|(:.*@|@(?=.*\.[a-z]))(?!(\d+|latest)$|[ch]f/)")
_WORDS = re.compile(r"([A-Z]{0,4}[a-z]{2,16}(?![a-z])|\d{1,3}(?!\d)[bBkKmMx]?)++[A-Z]{0,4}")
_TOKEN = re.compile(r"\bsk-|\b\d{12}\b|[0-9a-f]{8}(-[0-9a-f]{4}){3}-|(?P<run>[A-Za-z0-9]{16,})")
_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")
_ADDRESS = re.compile(r"((?:[a-z-]+[:/])*(?:http|ws)s?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)/?")
_PATH = re.compile(
    r"(^|[\s:=(])[/~]|//|\\|(^|[\s:=/(])\.\.?/|(^|/)(home|Users)/|^(python|golang|ruby|file):"
)
_STORE = re.compile(r"(file|s3a?|gs|az|hf)://")
# lm-eval names a model's folder after its path, with two underscores for each separator.
_FLAT_PATH = re.compile(r"([A-Z]|[.~]*|s3|gs)__")
# Only a provider's name may open a name with several slashes. Any other is a path.
_PROVIDER = re.compile(
    "(openrouter|together(_ai)?|hf|huggingface|(hosted_)?vllm|sglang|ollama(_chat)?|fireworks(_ai)?"
    "|accounts|bedrock|azure(_?ai)?|vertex(_ai)?|google|gemini|anthropic|openai(-api)?|groq|nvidia"
    "(_nim)?|litellm(_proxy)?|deepinfra|replicate|cloudflare(-ai)?|cf|mistral|sambanova|nebius)[/:]"
)
# Letters and digits that change places often, as in a key, whatever dashes part it.
_MIXED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]*+(\d++[A-Za-z]++){3}")
_MOST_WORDS, _MOST_LABEL_WORDS = 8, 5
_GUESSABLE = 20


class Veil:
    """Hides the values of one reading, so that different values still look different.

    `chosen` holds the settings that the user asked to see.
    """

    def __init__(self, chosen: Collection[str] = ()) -> None:
        self._chosen = chosen
        self._hidden = defaultdict[tuple[str, str], dict[str, int]](dict)

    def setting(self, key: str, value: Any) -> Any:
        """Return a setting's value, or what stands for it."""
        if isinstance(value, Label):
            return self.name(value.text, key)
        if isinstance(value, list) and all(_TRIVIAL.fullmatch(str(each)) for each in value):
            return str(value)
        chosen = any(is_named(key, asked) for asked in self._chosen)
        text, name = str(value), snake(key)
        odd = " " in text or (
            _OF_ADDRESS.search(name) and not ("://" in text or _HOST.fullmatch(text))
        )
        return self._value(key, value, chosen or bool(_SETTING.search(name) and not odd))

    def label(self, key: str, text: str) -> str:
        """Return a value of a sample's metadata, or what stands for it."""
        known = _LABEL.search(snake(key)) and text.count(" ") < _MOST_LABEL_WORDS
        return str(self._value(key, text, bool(known)))

    def key(self, key: str) -> str:
        """Keep the parts of a dotted name that are made of words, since a token can be a key."""
        return ".".join(
            part if is_identifier(part) else self._digest(part, "") for part in key.split(".")
        )

    def name(self, text: str, key: str = "model") -> str:
        """Keep a plain name, an address's host or a path's last part. The rest is a digest."""
        if " + " in text and _PLAIN.fullmatch(text) and text.count(" ") < _MOST_WORDS:
            return " + ".join(self.name(part, key) for part in text.split(" + "))
        text = _LOGIN.sub("", text)
        if not text or _is_plain(text):
            return text
        if address := _ADDRESS.match(text):
            host, rest = address[1], text[address.end(1) :]
            # A login that holds a slash looks like a host and a path.
            if re.fullmatch(r"([/?#][^@]*)?", rest) and _token_at(host) is None:
                return host if rest in ("", "/") else f"{host}/{self._digest(text, key)}"
        return _safe_part(text) + self._digest(text, key)

    def file(self, name: str, key: str) -> str:
        """Keep the name of a file or a folder, unless it spells out a path."""
        return self.name(name, key) if _FLAT_PATH.match(name) else name

    def _value(self, key: str, value: Any, known: bool) -> Any:
        text, name = str(value), snake(key)
        if text.lower() in ("true", "false", "none"):
            return value
        if not _DOUBTFUL.search(name):
            if _TRIVIAL.fullmatch(text):
                return value
            if _NUMBER.fullmatch(text) and (known or _QUANTITY.search(name)):
                return value
            if known and isinstance(value, str):
                return self.name(text, key)
        return self._digest(_LOGIN.sub("", text), key)

    def _digest(self, text: str, key: str) -> str:
        """Give too few bits to confirm a guess at a password, and number those that collide."""
        short = digest(text)[: 2 if len(text) < _GUESSABLE else 4]
        alike = self._hidden[key, short]
        place = alike.setdefault(text, len(alike) + 1)
        return f"#{short}" if place == 1 else f"#{short}-{place}"


def is_named(key: str, asked: str) -> bool:
    """Tell a setting by its name, by the end of its dotted name, or by its place in the log."""
    return key == asked or key.endswith(f".{asked}") or asked.endswith(f"args.{key}")


def is_identifier(text: str) -> bool:
    """Tell words in snake case or camel case from a token, a path or a sentence."""
    return len(text) <= 48 and all(map(_KEY_WORD.fullmatch, text.split("_")))


def is_id(text: str) -> bool:
    """Tell a question's id, which may well be a hash, from a prompt, a path or an address."""
    shaped = _PLAIN.fullmatch(text.replace('"', "")) and text.count(" ") < 3
    return bool(shaped and text.isascii() and "@" not in text and not _is_path(text))


@lru_cache(maxsize=4096)
def snake(key: str) -> str:
    """Spell a name in snake case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", key).lower()


def _is_plain(text: str) -> bool:
    # A label or a task's name may spell out settings, each of which is judged as such.
    bare = _PAIR.sub(lambda pair: pair[1] if _is_safe_pair(pair[1], pair[2]) else pair[0], text)
    return bool(
        _PLAIN.fullmatch(bare)
        and bare.count(" ") < _MOST_WORDS
        and not (_is_path(text) or _FLAT_PATH.match(text) or _COMMAND_OR_LOGIN.search(text))
        and _token_at(text) is None
    )


def _is_path(text: str) -> bool:
    return bool(_PATH.search(text) or (text.count("/") > 1 and not _PROVIDER.match(text)))


def _is_safe_pair(key: str, value: str) -> bool:
    return bool(_DIGEST.fullmatch(value)) or Veil().setting(key, value) == value


def _token_at(text: str) -> int | None:
    """Find where a text starts to look like a key, an account's number or a random id."""
    found = (each for each in _TOKEN.finditer(text) if not _WORDS.fullmatch(each["run"] or ""))
    return min((each.start() for each in chain(found, _MIXED.finditer(text))), default=None)


def _safe_part(text: str) -> str:
    """Return what is still useful of a name that cannot be shown whole."""
    if text.startswith(("exec:", "webhook:")):
        return text.partition(":")[0] + ":"
    if _FLAT_PATH.match(text):
        text = "/" + text.replace("__", "/")
    if _is_path(text):
        if re.search(r"[?=@;]|\s-", text) or ("://" in text and not _STORE.match(text)):
            return ""
        *folders, last = re.split(r"[/\\]+", text.rstrip("/\\"))
        # The last part may be a user's home, or a bucket.
        owner = folders and (folders[-1].lower() in ("home", "users") or folders[-1].endswith(":"))
        return last if not owner and " " not in last and _is_plain(last) else ""
    head = re.sub(r"[\w-]*$", "", text[: _token_at(text) or 0][:120])
    return head if "@" not in text and _is_plain(head) else ""
