"""A model-based walker: footsteps, a centre of mass that balances on them, and a whole-body QP."""

from gaitwright.motion.walker.walk import model_based_walk

__all__ = ["model_based_walk"]
