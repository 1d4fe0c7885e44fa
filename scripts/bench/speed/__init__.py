"""Time, tokens and memory of the browser server. None of these needs a model."""
