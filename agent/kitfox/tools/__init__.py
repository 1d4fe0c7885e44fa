"""The MCP connections, approvals, and handing over to the user."""
