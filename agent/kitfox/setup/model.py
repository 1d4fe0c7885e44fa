"""Gets the model into Ollama, and offers another where the default cannot be had."""

import re

import psutil

from kitfox.setup import ollama_api, speed
from kitfox.setup.terminal import Ask, Say, progress, reason, size
from kitfox.setup.weights import import_weights
from kitfox_core.errors import KitfoxError
from kitfox_core.model import served_name
from kitfox_core.settings import save
from kitfox_core.settings.schema import ModelSettings
from kitfox_core.sites import is_loopback

DEFAULT = ModelSettings().name
SMALLER = "qwen3.5:4b"
SMALLEST = "qwen3.5:2b"
FALLBACK = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"

_BYTES = {DEFAULT: 6.6e9, SMALLER: 3.4e9, SMALLEST: 2.7e9, FALLBACK: 3.4e9}
_BILLIONS = {SMALLER: 4.7, SMALLEST: 2.3}  # of parameters, which a model's time grows with
_MEMORY_FOR_DEFAULT = 12e9  # its weights, its window, a browser and the system
_NETWORK_FAULT = re.compile(r'dial tcp|proxyconnect|timeout|max retries|(Get|Head) "http|manifest: (403|407|429|5\d\d)')


class RegistryUnreachable(KitfoxError):
    """Ollama runs, but cannot download."""


def has_model(settings: ModelSettings, name: str) -> bool:
    return ollama_api.show(settings, served_name(name)) is not None


def ensure_model(settings: ModelSettings, ask: Ask, say: Say) -> bool:
    """Returns whether it had to be fetched."""
    name = settings.name
    if has_model(settings, name):
        return False
    if served_name(name) != name:
        import_weights(settings, name, ask, say)
    elif "name" in settings.model_fields_set:  # the user's choice is never replaced
        _pull(settings, name, ask, say)
    elif (chosen := _default_or_other(settings, ask, say)) != name:
        _switch(settings, chosen, say)
    return True


def _switch(settings: ModelSettings, name: str, say: Say) -> None:
    settings.name = name
    say(f"Saved model.name = {name} in {save('model.name', name)}")
    say(f"To change that later: kitfox config set model.name {DEFAULT}")


def _smaller_model(settings: ModelSettings, step_seconds: float) -> tuple[str, float] | None:
    """The largest of the smaller models that would be fast enough, else the smallest, with its time for a step."""
    shown = ollama_api.show(settings, served_name(settings.name)) if settings.provider == "ollama" else None
    billions = ((shown or {}).get("model_info") or {}).get("general.parameter_count", 9.7e9) / 1e9
    smaller = [(name, step_seconds * own / billions) for name, own in _BILLIONS.items() if own < 0.9 * billions]
    return next((it for it in smaller if it[1] <= speed.SLOW_STEP_SECONDS), smaller[-1] if smaller else None)


def report_speed(settings: ModelSettings, ask: Ask, say: Say) -> None:
    """Say how long a step takes here, and offer a smaller model where that is over a minute."""
    say(f"Measuring the speed of {settings.name}.")
    if not (measured := speed.measure(settings)):
        return say("Its speed could not be measured. `kitfox doctor` tries it.")
    say(f"{settings.name} {measured}.")
    if measured.step_seconds <= speed.SLOW_STEP_SECONDS:
        return None
    if settings.provider != "ollama" or not (smaller := _smaller_model(settings, measured.step_seconds)):
        return say("That is slow. A smaller model, or a server with a GPU (model.host), would be faster.")
    name, seconds = smaller
    offer = f"That is slow. The smaller {name} would take about {seconds:.0f} s, and is less able."
    if "name" in settings.model_fields_set:
        return say(f"{offer} To switch: kitfox config set model.name {name}")
    if ask(f"{offer} Use it instead (a download of {size(_BYTES[name])})?"):
        try:
            _pull(settings, name, lambda _: True, say)
        except KitfoxError as error:
            return say(f"{error}\nKeeping {settings.name}.")
        _switch(settings, name, say)
    return None


def _default_or_other(settings: ModelSettings, ask: Ask, say: Say) -> str:
    name, memory = DEFAULT, psutil.virtual_memory().total
    if is_loopback(settings.host) and memory < _MEMORY_FOR_DEFAULT:
        question = f"This machine has {size(memory)} of memory, which is short for {DEFAULT}. Use {SMALLER} instead?"
        name = SMALLER if ask(question) else DEFAULT
    try:
        if not has_model(settings, name):
            _pull(settings, name, ask, say)
    except RegistryUnreachable:
        present = has_model(settings, FALLBACK)
        cost = "already here" if present else f"a download of {size(_BYTES[FALLBACK])}"
        say(f"Ollama's registry cannot be reached, so {name} is not to be had.")
        if not ask(f"Use {FALLBACK} instead ({cost})? It is much weaker, and manages only short, simple tasks."):
            raise
        if not present:
            import_weights(settings, FALLBACK, lambda _: True, say)
        return FALLBACK
    return name


def _download_size(name: str) -> str:
    """Ollama tells a size only once it downloads. Its usual builds take about 0.65 bytes a parameter."""
    if name in _BYTES:
        return f"about {size(_BYTES[name])}"
    if billions := re.search(r":(\d+(?:\.\d+)?)b(?:-instruct|-it)?$", name, re.I):
        return f"roughly {size(float(billions[1]) * 0.65e9)}"
    return "size unknown until it starts, often several GB"


def _pull(settings: ModelSettings, name: str, ask: Ask, say: Say) -> None:
    if not ask(f"Download the model {name} ({_download_size(name)})?"):
        raise KitfoxError(f"Ollama has no model {name}. Get it with `kitfox setup --yes`, or choose one with --model.")
    try:
        with progress(say) as report:
            ollama_api.follow(settings, "pull", {"model": name}, report)
    except ollama_api.Refused as error:
        if "file does not exist" in str(error) or "not found" in str(error):
            raise KitfoxError(f"Ollama's registry has no model {name}. Correct model.name or --model.") from error
        if "newer version" in str(error):
            raise KitfoxError(f"{name} needs a newer Ollama. Get it from https://ollama.com/download.") from error
        if _NETWORK_FAULT.search(str(error)):
            raise RegistryUnreachable(
                f"Cannot reach Ollama's registry to get {name} ({reason(error)}).\n"
                f"Check the network, or take a weaker model from Hugging Face: --model {FALLBACK}"
            ) from error
        raise KitfoxError(
            f"Ollama could not get {name} ({reason(error)}). Mend that, then run `kitfox setup`."
        ) from error
