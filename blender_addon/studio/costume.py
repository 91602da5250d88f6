"""Costume and stance."""
