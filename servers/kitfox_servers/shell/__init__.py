"""The background server behind `kitfox tab`."""
