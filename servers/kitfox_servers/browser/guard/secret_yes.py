"""The yes to typing a secret, which also covers sending the form that it was typed into."""

from dataclasses import dataclass

from kitfox_core import acting_words
from kitfox_servers.browser.guard.action import Action
from kitfox_servers.browser.tabs.tab import Tab


@dataclass
class SecretYes:
    form: tuple[str, int]  # its document and its number, which is 0 for fields in no form
    is_fresh: bool  # it was given for this very form, as the form stands
    is_code: bool

    async def covers(self, action: Action, tab: Tab, read_only: bool) -> bool:
        """An earlier yes covers only signing in, and not a change that asks for the password again."""
        control, page, form = action.control, action.page, action.form
        if not (control and page) or self.form != (control.document, control.form):
            return False
        if control.form and action.pressed and not action.submits:
            return False
        if self.is_fresh and not read_only and (control.form or not action.says_it_writes):
            return True
        if action.says_it_writes or (form and form.purpose != "login" and not self.is_code):
            return False
        named = [action.label, page.title, form.action if form else page.url]
        is_named = self.is_code or any(map(acting_words.says_sign_in, named))
        return is_named or not await tab.page.context.cookies(page.url)
