"""Building the backend's own Python environment from the wheel that the add-on carries."""
