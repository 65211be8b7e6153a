"""Registers the extension with Blender.

Each module of `operators` and `panels` lists its Blender classes in `classes`, in the order to register them. One that
also adds properties, handlers or menu entries defines `register` and `unregister`.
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
    for module in reversed(_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(getattr(module, "classes", ())):
            bpy.utils.unregister_class(cls)
