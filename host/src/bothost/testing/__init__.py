"""Test a bot or a plugin in-process. The contract suites are in `bothost.testing.contracts`.

pytest imports this package in every project on the machine, so its names load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
