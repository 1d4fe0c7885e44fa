"""The one client of the browser server: steps, approvals, and where the agent is."""
