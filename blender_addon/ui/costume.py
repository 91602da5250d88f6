"""The Costume and Stance panels."""

CLASSES = ()
