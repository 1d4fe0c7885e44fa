"""Errors meant for people. Each message names the cause and the next step; anything else is a bug."""


class KitfoxError(Exception):
    """A task or a service failed."""

    exit_status = 1


class UsageError(KitfoxError):
    """The command line or the settings are wrong."""

    exit_status = 2
