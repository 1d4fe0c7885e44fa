"""What the agent and the servers both need. Imports neither of them."""

__version__ = "0.1.0"
