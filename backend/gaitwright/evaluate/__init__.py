"""Validation in plain MuJoCo, and the figures of a finished gait."""
