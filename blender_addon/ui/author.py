"""Style sliders, mixes and the control rig."""

CLASSES = ()
