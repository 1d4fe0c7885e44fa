"""The applications that the suites run on, served on loopback with made-up data."""
