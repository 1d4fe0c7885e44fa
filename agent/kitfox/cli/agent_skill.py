"""`kitfox tab skill`: puts `SKILL.md` where coding agents look for it."""

from pathlib import Path

from kitfox_core.paths import write_private

_USUAL = ("~/.claude/skills", "~/.agents/skills")


def run(folder: str | None, only_prints: bool) -> int:
    text = Path(__file__).with_name("SKILL.md").read_text("utf-8")
    if only_prints:
        print(text, end="")
        return 0
    for place in [folder] if folder else _USUAL:
        path = Path(place).expanduser() / "kitfox" / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.read_bytes() != text.encode():  # the user may have added to it
            print(f"Kept the earlier one as {path.replace(path.with_suffix('.md.old'))}")
        write_private(path, text, keeps_rights=True)
        print(f"Installed {path}")
    return 0
