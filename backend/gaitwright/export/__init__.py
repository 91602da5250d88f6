"""Motions as files and pictures for other tools."""
