"""A saved task, and its TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kitfox_core import paths, stored
from kitfox_core.errors import UsageError
from kitfox_core.terms import plain
from kitfox_core.text import decode_file, shorten

FORMAT_VERSION = 1
PARAMETER = re.compile(r"\{\{(\w+)\}\}")
Verb = Literal[
    "open", "go", "search", "click", "type", "select", "upload", "press", "scroll", "accept", "dismiss",
    "extract", "summarize", "fill", "wait", "download", "read",
]  # fmt: skip
TARGETED = ("click", "type", "select", "upload")
READ_ROLES = ("text", "cell", "table")  # what can be read out, besides a field


class Target(BaseModel):
    """The control on which a drag ends."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    role: str
    label: str = ""
    near: list[str] = []


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    do: Verb
    role: str = ""
    label: str = ""
    near: list[str] = []  # text beside it, the most telling first
    value: str = ""  # the URL, text, option, file, key, direction, schema or question, or the name of what is read
    browser: str = ""  # the named one that a page is opened in
    submit: bool = False
    gesture: Literal["click", "double", "right", "hover", "drag"] = "click"
    to: Target | None = None  # without it, a drag ends at the point in `value`
    gone: bool = False  # wait until the text has gone
    tab: int = Field(default=1, ge=1)  # in the order in which tabs were opened
    changes: bool = True  # whether the page must change
    sends: bool = False  # whether the site must take a write
    # A search's result has another label for other words, and is then taken by its place.
    result_of: str = ""
    under: str = ""
    position: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.do in (*TARGETED, "read") and not self.role:
            raise ValueError(f"{self.do} needs a role and a label")
        if self.do == "fill" and not (self.role or self.label):
            raise ValueError("fill needs a label")
        if self.gesture == "drag" and not (self.to or self.value):
            raise ValueError("a drag needs to say where it ends, in to")
        return self

    def value_with(self, values: dict[str, str]) -> str:
        return (fill_url if self.do in ("open", "go") else fill)(self.value, values)

    def __str__(self) -> str:
        return f'{self.do} "{shorten(self.label or self.value, 80)}"'.removesuffix(' ""')


class Script(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    version: int = FORMAT_VERSION
    task: str = ""
    find: str = ""  # what to show of a long last page
    required: list[str] = []  # parameters that have no default
    agreed: list[str] = []  # the writes that need no yes, such as "POST /tickets/*/close on https://example.com"
    parameters: dict[str, str] = {}
    steps: list[Step] = Field(min_length=1)

    def values(self, given: dict[str, str]) -> dict[str, str]:
        known = [*self.parameters, *self.required]
        targets = [it for step in self.steps for it in (step, step.to) if it]
        texts = [*(step.value for step in self.steps), *(text for it in targets for text in (it.label, *it.near))]
        used = PARAMETER.findall(" ".join(texts))
        if undefined := [name for name in used if name not in known and name not in given]:
            raise UsageError(
                f"The steps use {{{{{undefined[0]}}}}}, which has no value. Give --set {undefined[0]}=VALUE."
            )
        if unknown := [name for name in given if name not in (*known, *used)]:
            raise UsageError(f"This replay has no parameter {unknown[0]}. It has {', '.join(known) or 'none'}.")
        if missing := [name for name in self.required if name not in given]:
            raise UsageError(
                f"{missing[0]} was a password, which is not saved. Give --set '{missing[0]}={{{{secret:NAME}}}}'."
            )
        return self.parameters | given


def fill(text: str, values: dict[str, str]) -> str:
    return PARAMETER.sub(lambda found: values.get(found[1], found[0]), text)


def fill_url(url: str, values: dict[str, str]) -> str:
    """A value in the query is escaped."""
    path, mark, query = url.partition("?")
    return fill(path, values) + mark + fill(query, {name: quote(value, safe="") for name, value in values.items()})


def name_from(label: str) -> str:
    return "_".join(re.findall(r"\w+", plain(label))[:3]) or "text"


def files_of(path: Path) -> Path:
    """The folder of the files that a replay uploads."""
    return path.with_suffix(".files")


def folder() -> Path:
    return paths.data_dir() / "replays"


def path_of(name: str) -> Path:
    if name.endswith(".toml"):
        return Path(name).expanduser()
    if not re.fullmatch(r"\w[\w-]{0,79}", name):
        raise UsageError("A replay's name has letters, digits, - and _, or is a path that ends in .toml.")
    return folder() / f"{name}.toml"


def read(path: Path) -> Script:
    try:
        data = tomllib.loads(decode_file(path.read_bytes()))
        if data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise UsageError(
                f"{path} has version {data['version']!r}, and this kitfox reads {FORMAT_VERSION}. Update kitfox."
            )
        return Script.model_validate(data)
    except FileNotFoundError:
        raise UsageError(f"There is no replay {path}. `kitfox replay` lists them.") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"]).replace(
            "steps ", "step "
        )
        raise UsageError(f"{path}, {place}: {error['msg'].removeprefix('Value error, ')}. Mend it there.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}. Mend it there.") from None


def write(path: Path, script: Script) -> None:
    """An earlier file of the name is kept beside it."""
    text = tomlkit.dumps({"version": FORMAT_VERSION} | script.model_dump(exclude_defaults=True))
    with stored.locked(path):
        if path.exists():
            paths.write_private(path.with_suffix(".toml.bak"), path.read_bytes())
        paths.write_private(path, text)
