"""The browser server: tabs, budgeted views, and actions that reply with their effect."""
