"""The one way out to the web, for the browser and for plain HTTP alike."""
