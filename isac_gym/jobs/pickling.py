"""Packing a call for another process, with the user's code that it could not import."""

import sys
import threading
from types import ModuleType
from typing import Any

import cloudpickle

from isac_gym.jobs.inputs import is_users_file

_REGISTRY_LOCK = threading.Lock()


def dumps(value: Any) -> bytes:
    """As cloudpickle's, which sends a script's code whole. So goes a module loaded by its path."""
    with _REGISTRY_LOCK:
        known = cloudpickle.list_registry_pickle_by_value()
        modules = [
            module
            for name, module in list(sys.modules.items())
            if name not in known and _cannot_be_imported(name, module)
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(value)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _cannot_be_imported(name: str, module: Any) -> bool:
    if type(module) is not ModuleType or vars(module).get("__name__") != name:
        return False
    file, top = vars(module).get("__file__"), name.partition(".")[0]
    if not isinstance(file, str) or not file.endswith(".py") or not is_users_file(file):
        return False
    return not any(finder.find_spec(top, None) for finder in sys.meta_path)
