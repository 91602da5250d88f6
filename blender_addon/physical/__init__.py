"""A user's own skinned character: the rig made from it, and that rig's motion put back on it."""
