"""Making a character physical."""

CLASSES = ()
