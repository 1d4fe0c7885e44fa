"""The user's files as a prompt has them: whole, or their passages that fit the task."""

from kitfox.loop import lexical
from kitfox.loop.asking import fence, lines
from kitfox.loop.context import Context
from kitfox.loop.passages import Library
from kitfox_core import sites, tokens


async def read(context: Context) -> str:
    """Their text also joins what an answer can rest on, and what must not leak."""
    stepper, told = context.stepper, list[str]()
    if not (files := stepper.attachments.values()):
        return ""
    budget = context.settings.reading.view_tokens // len(files)
    for file in files:
        text = stepper.toolbox.vault.masker.text(file.text)
        context.library.add_text(text, "", file.name, file.name)
        if tokens.truncate(text, budget) != text:
            (own := Library()).add_text(text, "", file.name, file.name)
            best = Library.within(await own.ranked(context.ranker, [context.task]), budget)
            text = lines(*(it.text for it in own.passages() if it in best), "(the rest is left out)")
        told += [f"The user has attached the file {file.name}.", fence(text) if text else ""]
    named = [*lexical.urls(stepper.approvals.written), stepper.state.url]
    stepper.leaks.attach("\n".join(it.text for it in files), set(map(sites.origin_of, named)))
    return lines(*told)
