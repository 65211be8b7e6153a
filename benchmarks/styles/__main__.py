"""The bundled styles and the gender control: whether they show, and what they cost. Then a new style is trained."""

import argparse
import tempfile
from pathlib import Path

from kinetiq_backend.generator.generator import Generator
from kinetiq_backend.training.lora.shipped import shipped_styles

from ..judging import require_shared
from ..table import report
from . import keeping, learning, showing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("showing", "prompts", "walks", "learning")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--styles", nargs="+", default=list(shipped_styles()))
    parser.add_argument("--takes", type=int, default=2, help="of each prompt test, and of each style's walk")
    parser.add_argument("--quick", action="store_true", help="`showing` at full weight only")
    parser.add_argument("--sheets", type=Path, help="a folder in which to keep the contact sheets")
    parser.add_argument("--model", type=Path, help="weights for `showing` and `prompts`, in place of the bundled ones")
    args = parser.parse_args()
    require_shared()
    generator = Generator(args.model)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.sheets or Path(scratch)
        folder.mkdir(exist_ok=True)
        measures = {
            "showing": lambda: showing.measure(generator, args.styles, args.model, args.quick),
            "prompts": lambda: keeping.measure_prompts(generator, args.styles, args.takes),
            "walks": lambda: keeping.measure_walks(args.styles, args.takes, folder),
            "learning": lambda: learning.measure(folder),
        }
        return report("Styles", [result for part in args.only for result in measures[part]()])


if __name__ == "__main__":
    raise SystemExit(main())
