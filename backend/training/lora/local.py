"""Style training as the add-on starts it, in a Python that has torch: one run, or until the parent is gone."""

import os
from pathlib import Path

from kinetiq_blender.jobs.child import Parent
from kinetiq_blender.jobs.worker import as_refusal

from .lifeline import when_parent_goes


def main() -> None:
    parent = Parent()
    if (order := parent.receive()) is None:
        return
    when_parent_goes(lambda: os._exit(0))  # the next run resumes from the last checkpoint
    try:
        from .run import StyleRun, train_style

        order.update({name: Path(order[name]) for name in ("folder", "output", "model")})
        notes = train_style(
            StyleRun(**order), lambda share, stage: parent.send({"progress": float(share), "stage": stage})
        )
        parent.send({"result": list(notes)})
    except ImportError as error:
        parent.send({"error": f"The Python for training cannot load a library ({error}). Set up training again."})
    except Exception as error:
        parent.send({"error": str(as_refusal(error))})
