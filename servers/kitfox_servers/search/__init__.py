"""The search server: one tool, several providers."""
