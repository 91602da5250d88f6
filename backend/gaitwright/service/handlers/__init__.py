"""Each request, done with the functions that the command line calls too."""

import importlib
import pkgutil

from gaitwright.service.handlers.base import handle as handle

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
