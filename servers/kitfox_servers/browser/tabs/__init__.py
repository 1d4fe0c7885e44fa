"""A tab with its refs, traffic and downloads, and the replies that describe it."""
