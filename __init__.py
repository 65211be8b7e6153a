"""Registers the extension with Blender.

Each module of `operators` and `panels` lists its Blender classes in `classes`, in the order to register them. One that
also adds properties, handlers or menu entries defines `register` and `unregister`. They import the engine, and numpy
with it, only inside their functions, so that enabling the extension costs next to nothing.
"""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

import bpy

from . import operators, panels


@cache
def _modules() -> list[ModuleType]:
    return [
        importlib.import_module(f"{package.__name__}.{module.name}")
        for package in (operators, panels)
        for module in pkgutil.iter_modules(package.__path__)
    ]


def register() -> None:
    for module in _modules():
        for cls in getattr(module, "classes", ()):
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in _modules():  # first, so that jobs end while their operators and settings are still there
        if hasattr(module, "unregister"):
            module.unregister()
    for module in reversed(_modules()):
        for cls in reversed(getattr(module, "classes", ())):
            bpy.utils.unregister_class(cls)
