"""Questions in parts: searches, notes with their sources, and arithmetic."""
