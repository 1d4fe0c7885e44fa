"""A page as data: its snapshot, views and changes. Never imports Playwright."""
