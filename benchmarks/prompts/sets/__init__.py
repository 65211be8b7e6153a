"""The sets of prompts. Whoever works on the generator may see `tune`'s prompts, and must not open `report_*`."""

from importlib import import_module

from ..case import Case

MODULES = {
    "tune": ("tune_crowd", "tune_written"),
    "report": ("report_crowd", "report_written"),
    "known": ("known",),
    "short": ("short",),
}


def load(name: str) -> list[Case]:
    """Imported on demand, since the crowd's sentences are read from the corpus."""
    return [case for module in MODULES[name] for case in import_module(f".{module}", __name__).CASES]
