"""Click, type, select, upload and navigate; waiting for the effect; which actions are risky."""
