"""The user's notes on how to do a kind of task or use a site. One enters the prompt only when it is called for."""

import re
from dataclasses import dataclass
from pathlib import Path

from kitfox.loop import lexical
from kitfox_core import paths, sites, tokens
from kitfox_core.text import clean, decode_file, shorten

MAX_TOKENS = 800
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)", re.S)
_FIT = 0.4  # of the description's words, in the task; or of the task's, in the description


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    sites: tuple[str, ...]
    body: str

    @property
    def notes(self) -> str:
        return f"The user's notes on {self.name}:\n{tokens.truncate(self.body, MAX_TOKENS)}"

    def covers(self, url: str) -> bool:
        return bool((target := sites.target_of(url)) and sites.best_match(target, self.sites))

    def is_named_in(self, task: str) -> bool:
        name = re.escape(self.name)
        joined = rf"|(?<![\w./-]){name}(?![\w-])" if "-" in self.name else ""
        return bool(re.search(rf"(?<!\S)[/$]{name}(?![\w-])|\b{name} skill\b|\bskill {name}\b{joined}", task, re.I))

    def fit(self, task: str) -> float:
        about = re.sub(r"(?i)\b(use (this )?(skill )?(when|for|to)|the user|asks?|how to)\b", "", self.description)
        words = lexical.without_urls(task)
        if sum(weight > 0.2 for weight in lexical.shared_terms(about, words).values()) < 2:
            return 0
        return max(lexical.overlap(about, words), lexical.overlap(words, about))


def folder() -> Path:
    return paths.config_file().parent / "skills"


def _read(path: Path) -> Skill:
    import yaml

    front = _FRONT.match(clean(decode_file(path.read_bytes())))
    try:
        head = yaml.safe_load(front[1]) if front else None
    except yaml.YAMLError:
        raise ValueError("its front matter is not valid YAML; put quotes around a value that has a colon") from None
    if not (front and isinstance(head, dict) and head.get("description")):
        raise ValueError("it must start with a description between two --- lines")
    listed = (
        head.get("sites") or (head["metadata"].get("sites") if isinstance(head.get("metadata"), dict) else "") or ""
    )
    names = map(str, listed) if isinstance(listed, list) else str(listed).replace(",", " ").split()
    name = str(head.get("name") or path.parent.name)
    return Skill(name, str(head["description"]), tuple(map(sites.pattern, names)), front[2].strip())


def load() -> tuple[list[Skill], list[str]]:
    """The skills, and a notice for each file that could not be used."""
    skills, notices = [], []
    for path in sorted(folder().glob("*/SKILL.md")):
        try:
            skills.append(_read(path))
        except (OSError, ValueError) as error:
            notices.append(f"Skipped {path}: {shorten(str(error), 120)}.")
    return skills, notices


def for_task(skills: list[Skill], task: str) -> list[Skill]:
    """Those that the task names, else the one whose description fits it best."""
    best = sorted((skill for skill in skills if skill.fit(task) >= _FIT), key=lambda skill: -skill.fit(task))
    return [skill for skill in skills if skill.is_named_in(task)] or best[:1]
