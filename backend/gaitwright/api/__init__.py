"""What Gaitwright does. The command line and the Blender add-on call these same functions.

Each imports what it needs when called: torch alone takes over a second to load.
"""

import os

from gaitwright.api.deploying import *
from gaitwright.api.exports import *
from gaitwright.api.motions import *
from gaitwright.api.rigs import *
from gaitwright.api.runs import *
from gaitwright.api.sweeps import *
from gaitwright.api.training import *

# On many cores, idle OpenMP threads would spin against MuJoCo's. torch reads this as it loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
