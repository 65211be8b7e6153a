"""Train a motion model on one or more corpora, alone or under torchrun. The same command resumes an interrupted run."""

import argparse
import math
from functools import partial
from pathlib import Path

from kinetiq_blender.constraints.limits import check_seed
from kinetiq_blender.errors import KinetiqError

from .signals import terminated_as_interrupted

DEFAULT_STEPS = 30_000
BUNDLED_NAME = "bundled"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpora",
        type=Path,
        nargs="+",
        metavar="CORPUS",
        help="folders that `kinetiq ingest` made, or a file from --prepare",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the .safetensors file to write"
    )
    parser.add_argument("--steps", type=int, help=f"length of the whole run (default: {DEFAULT_STEPS})")
    parser.add_argument("--minutes", type=float, help="length of the whole run, as training time")
    parser.add_argument(
        "--stop-after", type=float, metavar="MINUTES", help="write the weights so far and stop, to be resumed"
    )
    parser.add_argument("--prepare", action="store_true", help="write only the data, as a small .zip to train from")
    parser.add_argument("--key-poses", action="store_true", help="add Kinetiq's own actions, made from key poses")
    parser.add_argument("--examples", type=int, help="captioned windows to draw (default: by the corpora's size)")
    parser.add_argument("--rate", type=float, help="share of the peak learning rate (default: 1, or 0.2 with --model)")
    parser.add_argument("--batch", type=int, help="windows a step, in all (default: 64 a CPU process, 256 a GPU)")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="(default: a GPU if found)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--model", metavar="FILE", help=f"weights to fine-tune, or '{BUNDLED_NAME}' (default: a new model)"
    )
    parser.add_argument("--text-encoder", type=Path, metavar="FOLDER", help="folder that holds the text encoder")


def run(args: argparse.Namespace) -> None:
    from ..generator.weights import BUNDLED

    start = None if args.model is None else BUNDLED if args.model == BUNDLED_NAME else Path(args.model)
    if args.prepare and args.output.suffix != ".zip":
        raise KinetiqError(f"Prepared data is written as a zip. Name the output {args.output.stem}.zip.")
    if not args.prepare and args.output.suffix != ".safetensors":
        raise KinetiqError(f"Weights are written as safetensors. Name the output {args.output.stem}.safetensors.")
    if start and start.resolve() == args.output.resolve():
        raise KinetiqError("The output would replace the model that the run starts from. Choose another output.")
    for flag in ("steps", "minutes", "batch", "stop_after", "examples", "rate"):
        if (value := getattr(args, flag)) is not None and not 0 < value < math.inf:
            raise KinetiqError(f"--{flag.replace('_', '-')} is {value}. Give a number above zero.")
    check_seed(args.seed)
    try:
        from ..training.data.dataset import DataSettings
        from ..training.run import RunSettings, train, write_prepared
    except ModuleNotFoundError as error:
        raise KinetiqError(
            f"Training needs {error.name}. Install it from the checkout: pip install '.[train]'"
        ) from error

    steps = args.steps or (None if args.minutes else DEFAULT_STEPS)
    settings = RunSettings(
        DataSettings(tuple(args.corpora), args.seed, args.examples, args.key_poses),
        args.output,
        steps,
        args.minutes,
        args.batch,
        args.device,
        start,
        args.text_encoder,
        args.rate,
        args.stop_after,
    )
    with terminated_as_interrupted():
        (write_prepared if args.prepare else train)(settings, partial(print, flush=True))
