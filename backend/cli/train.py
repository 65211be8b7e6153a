"""Train a motion model on a corpus. The same command resumes an interrupted run."""

import argparse
import math
import signal
from functools import partial
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.limits import check_seed

DEFAULT_STEPS = 30_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="folder that holds index.jsonl and its motion")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the .safetensors file to write"
    )
    parser.add_argument("--steps", type=int, help=f"length of the whole run (default: {DEFAULT_STEPS})")
    parser.add_argument("--minutes", type=float, help="length of the whole run, as training time")
    parser.add_argument("--batch", type=int, help="windows a step (default: 64 on the CPU, 256 on a GPU)")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="(default: a GPU if found)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path, metavar="FILE", help="weights to train further, in place of a new model")
    parser.add_argument("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    if args.output.suffix != ".safetensors":
        raise KinetiqError(f"Weights are written as safetensors. Name the output {args.output.stem}.safetensors.")
    if args.model and args.model.resolve() == args.output.resolve():
        raise KinetiqError("The output would replace the model that the run starts from. Choose another output.")
    for flag in ("steps", "minutes", "batch"):
        if (value := getattr(args, flag)) is not None and not 0 < value < math.inf:
            raise KinetiqError(f"--{flag} is {value}. Give a number above zero.")
    check_seed(args.seed)
    try:
        from ..training.run import RunSettings, train
    except ModuleNotFoundError as error:
        raise KinetiqError(
            f"Training needs {error.name}. Install it from the checkout: pip install '.[train]'"
        ) from error

    steps = args.steps or (None if args.minutes else DEFAULT_STEPS)
    settings = RunSettings(
        args.corpus, args.output, steps, args.minutes, args.batch, args.device, args.seed, args.model, args.text_encoder
    )
    # A scheduler's stop then leaves a checkpoint, as Ctrl+C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        train(settings, partial(print, flush=True))
    finally:
        signal.signal(signal.SIGTERM, previous)
