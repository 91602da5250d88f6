"""From a skinned character to a rig."""
