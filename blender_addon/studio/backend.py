"""Setting up the backend."""
