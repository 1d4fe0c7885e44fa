"""The tab that is in front in the user's running browser."""

CURRENT_TAB = "about:current-tab"  # in place of the address at which the user starts a task
NO_CURRENT_TAB = (
    "There is a current tab only in your own browser. Start kitfox with --browser chrome or --browser firefox."
)
