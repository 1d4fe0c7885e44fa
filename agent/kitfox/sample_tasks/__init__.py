"""A few tasks on a bundled site, by which users can compare models on their own machine."""
