"""How the model is asked for its next move: with native tool calls, or in guided steps."""
