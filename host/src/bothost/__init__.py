"""A chatbot host whose channels, policies, actions and stores are plugins.

The names are declared in `__init__.pyi`. They load on first use, so that a plugin's entry module
costs nothing at start.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
