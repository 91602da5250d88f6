"""Batched physics behind one small interface."""
