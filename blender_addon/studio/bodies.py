"""Making a character physical."""
