"""Finding, starting and attaching to browsers; profiles, cookies and emulation."""
