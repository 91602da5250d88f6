"""The body-part roles that rigs and source skeletons share."""

SIDES = ("left", "right")
LEG = ("thigh", "shin", "foot")
ARM = ("upper_arm", "forearm", "hand")

REQUIRED_PARTS = ("pelvis", *(f"{side}_{part}" for side in SIDES for part in LEG))
PARTS = (*REQUIRED_PARTS, "chest", "head", *(f"{side}_{part}" for side in SIDES for part in ARM))
