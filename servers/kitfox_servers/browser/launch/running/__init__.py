"""The Firefox or Chrome that the user has running, which Playwright reaches through a relay."""
