"""Show how a sentence is read: the plan that `generate` follows."""

import argparse
import sys
from collections.abc import Iterable, Sequence

from kinetiq_blender.constraints import limits
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.plan.describe import describe_steps
from kinetiq_blender.plan.phases import natural_seconds
from kinetiq_blender.plan.serialize import dumps
from kinetiq_blender.plan.types import Plan

from .backend import Backend, add_backend_arguments, check_backend, open_backend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompts", nargs="+", metavar="PROMPT", help="what the character does, in quotes")
    parser.add_argument("--json", action="store_true", help="print a plan file, to correct and give to generate --plan")
    add_backend_arguments(parser)


def run(args: argparse.Namespace) -> None:
    prompts = [limits.check_prompt(prompt) for prompt in args.prompts]
    check_backend(args)
    plans = required_plans(open_backend(args), prompts)
    print(dumps(plans) if args.json else "\n\n".join(map(_in_words, plans)))
    warn(warning for plan in plans for warning in plan.warnings)


def required_plans(backend: Backend, prompts: Sequence[str]) -> tuple[Plan, ...]:
    if not (plans := backend.plans(prompts)):
        raise KinetiqError("The backend has no plans. Use Kinetiq's own model for `explain` and `--seconds auto`.")
    return plans


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print(f"warning: {warning}", file=sys.stderr)


def _in_words(plan: Plan) -> str:
    if not plan.steps:
        return "Read as: nothing that the model knows"
    steps = (f"  {number}. {step}" for number, step in enumerate(describe_steps(plan), 1))
    return "\n".join(("Read as:", *steps, f"Natural length: {natural_seconds(plan):g} s"))
