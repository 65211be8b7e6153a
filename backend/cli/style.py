"""List, train and apply styles."""

import argparse
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.styles.catalogue import FOLDER_VARIABLE, Catalogue, user_folder
from kinetiq_blender.styles.header import SUFFIX, lineage
from kinetiq_blender.styles.styling import check_name

from . import restyle
from .signals import terminated_as_interrupted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, verb: object, text: str | None) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        added.set_defaults(verb=verb)
        return added

    listing = command("list", _list, _list.__doc__)
    restyle.add_arguments(command("apply", restyle.run, restyle.__doc__))

    train = command("train", _train, _train.__doc__)
    train.add_argument("folder", type=Path, metavar="FOLDER", help="motion files in the style, or a corpus")
    train.add_argument("--name", required=True, help="what to call it: letters, digits and _")
    train.add_argument("--description", default="", metavar="TEXT", help="a line that is shown with the name")
    train.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help=f"file to write (default: installed, see {FOLDER_VARIABLE})"
    )
    train.add_argument("--minutes", type=float, help="train for this long, in place of the usual number of steps")

    rebuild = command("rebuild", _rebuild, _rebuild.__doc__)
    rebuild.add_argument("corpus", type=Path, metavar="CORPUS", help="the public corpus that Kinetiq was made from")
    rebuild.add_argument("names", nargs="*", metavar="NAME", help="styles to train (default: all)")
    rebuild.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write them")

    for each in (listing, train, rebuild):
        each.add_argument("--model", type=Path, metavar="FILE", help="weights to use in place of the bundled ones")
    for each in (train, rebuild):
        each.add_argument("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    args.verb(args)


def _list(args: argparse.Namespace) -> None:
    """Show the installed styles."""
    from ..generator import lora, weights

    catalogue = Catalogue((lora.BUNDLED, user_folder()), lineage(args.model or weights.BUNDLED))
    width = max((len(header.name) for header in catalogue.styles), default=0)
    for header in catalogue.styles:
        print(f"{header.name:{width}}  {header.description}".rstrip())
    for problem in catalogue.unusable.values():
        print(problem)
    print(f"--gender {'can' if catalogue.offers_gender else 'cannot'} be used. Your own styles go in {user_folder()}")


def _train(args: argparse.Namespace) -> None:
    """Train a style from your own clips. The same command resumes an interrupted run."""
    from tqdm import tqdm

    name = check_name(args.name)
    if args.minutes is not None and not 0 < args.minutes < math.inf:
        raise KinetiqError(f"--minutes is {args.minutes}. Give a number above zero.")
    with _needing_torch():
        from ..training.lora.run import StyleRun, train_style

    output = args.output or user_folder() / f"{name}{SUFFIX}"
    settings = StyleRun(args.folder, name, output, args.description, args.minutes, args.model, args.text_encoder)
    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {remaining}", leave=False, disable=None) as bar:

        def show(share: float, stage: str) -> None:
            bar.set_description(stage, refresh=False)
            bar.update(share - bar.n)

        with terminated_as_interrupted():
            notes = train_style(settings, show)
    installed = output.absolute().parent == user_folder().absolute()
    use = f"Use it with --style {name}." if installed else f"To install it, copy it to {user_folder()}"
    print(*notes, f"Wrote {output}. {use}", sep="\n")


def _rebuild(args: argparse.Namespace) -> None:
    """Train the bundled styles again, for a new model. Those that are up to date are kept."""
    with _needing_torch():
        from ..training.lora.shipped import train_shipped

    begun: set[str] = set()

    def show(name: str, *_: object) -> None:
        if name not in begun:
            begun.add(name)
            print(f"Training {name}", flush=True)

    train_shipped(args.corpus, args.output, args.names, args.model, args.text_encoder, show)
    print(f"The styles in {args.output} are up to date.")


@contextmanager
def _needing_torch() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise KinetiqError(f"Training a style needs {error.name}. Install it: pip install torch") from error
