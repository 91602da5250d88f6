"""Everything that the panel does, for scripts too. Each function that takes time gives a `Task`.

rig = studio.add_rig("mascot").wait()
studio.retarget(rig, "swagger").wait()
studio.train(rig, minutes=5).wait()
studio.bake(rig, seconds=10).wait()
studio.export(rig, Path("swagger.fbx")).wait()
"""

from .backend import *
from .bodies import *
from .costume import *
from .direction import *
from .exports import *
from .handover import *
from .learning import *
from .motions import *
from .rigs import *
from .stability import *
