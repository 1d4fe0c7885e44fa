"""The script that runs inside pages, and the code that calls it."""
