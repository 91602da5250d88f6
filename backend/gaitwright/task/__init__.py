"""The walking task on torch tensors: guide, controller, rewards and randomisation."""
