"""One file per check. Any module here that defines CHECK is found; nothing else lists them."""

from importlib import import_module
from pkgutil import iter_modules

from ..report.finding import FAILURE_TYPES
from .base.check import Check

_modules = (import_module(f".{found.name}", __name__) for found in iter_modules(__path__))
_found: list[Check] = [module.CHECK for module in _modules if hasattr(module, "CHECK")]

CHECKS = {
    check.id: check for check in sorted(_found, key=lambda c: FAILURE_TYPES.index(c.failure_type))
}
