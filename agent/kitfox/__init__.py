"""The agent: a loop that lets a small model use the browser and search servers."""
