"""Tasks that repeat without the model: their file, recording one, and playing it."""
