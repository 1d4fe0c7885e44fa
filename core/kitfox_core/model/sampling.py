"""The sampling settings that each family's makers advise, in their model cards or generation configs."""

import re
from dataclasses import dataclass

from kitfox_core.model.types import Request
from kitfox_core.settings.schema import ModelSettings

Sampling = dict[str, float]


@dataclass(frozen=True)
class Family:
    pattern: str  # matches a model's name or architecture, in lower case and without "-" and "_"
    usual: Sampling
    thinking: Sampling | None = None
    avoids_greedy: bool = False  # its makers warn that it repeats itself at a low temperature


def _sampling(temperature: float, top_p: float, **others: float) -> Sampling:
    return {"temperature": temperature, "top_p": top_p, **others}


_FAMILIES = [
    Family(
        r"qwen3\.[5-9]|qwen35(moe)?$",
        _sampling(0.7, 0.8, top_k=20, presence_penalty=1.5),
        _sampling(1.0, 0.95, top_k=20, presence_penalty=1.5),
        avoids_greedy=True,
    ),
    Family("qwen3", _sampling(0.7, 0.8, top_k=20), _sampling(0.6, 0.95, top_k=20), avoids_greedy=True),
    Family("qwen2", _sampling(0.7, 0.8, top_k=20)),
    Family("smollm3", _sampling(0.6, 0.95)),
    Family("smollm2", _sampling(0.2, 0.9)),
    Family("gemma[34]", _sampling(1.0, 0.95, top_k=64)),
    Family("llama[34]", _sampling(0.6, 0.9)),
    Family("mistralsmall|devstral", {"temperature": 0.15}),
    Family("gptoss", _sampling(1.0, 1.0)),
]


def family_of(*names: str) -> Family | None:
    plain = [re.sub(r"[-_ ]", "", name.lower()) for name in names]
    return next((family for family in _FAMILIES if any(re.search(family.pattern, name) for name in plain)), None)


def choose(settings: ModelSettings, family: Family | None, request: Request, thinks: bool) -> Sampling:
    """A request's own temperature is 0 for copying from a page, and more for a second try."""
    wanted = request.temperature
    if settings.temperature != "auto":
        chosen = {"temperature": settings.temperature if wanted is None else wanted}
    elif not family:
        chosen = {"temperature": wanted or 0.0}
    else:
        chosen = dict((thinks and family.thinking) or family.usual)
        if wanted is not None:
            chosen["temperature"] = max(wanted, chosen["temperature"]) if family.avoids_greedy else wanted
    if family and "presence_penalty" in family.usual and (wanted is not None or request.schema or request.tools):
        chosen["presence_penalty"] = 0  # it punishes copying a label, a value or a quote. Left out, the server sets it.
    return chosen | ({"seed": settings.seed} if settings.seed else {})
