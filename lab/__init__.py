"""Learn Apache Airflow by driving a real one: `af = lab.start()`."""

import importlib
import sys

import lazy_loader

# Loaded at first use, since the servers import this package too and need none of it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    importlib.import_module("lab.notebook.magics").register(_shell)
