"""From prompts and cues to actions on the active armature: anew, over a range of an action, or after its end."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..kinetiq_blender.blender.metadata import refinement
from ..kinetiq_blender.blender.metadata.generation import styling_at
from ..kinetiq_blender.blender.metadata.generation_settings import Cue, GenerationSettings
from ..kinetiq_blender.blender.rig.armature import active_armature, selected_partner, still_there
from ..kinetiq_blender.blender.scene.character_settings import CharacterSettings, character_settings
from ..kinetiq_blender.blender.session.backend import chosen_backend
from ..kinetiq_blender.constraints.limits import check_prompt
from ..kinetiq_blender.constraints.settings import RequestSettings
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.pipeline.settings import OPTIONAL_REFINEMENT
from ..kinetiq_blender.plan.serialize import loads
from ..kinetiq_blender.plan.types import Plan
from ..kinetiq_blender.styles.styling import NEUTRAL, Styling
from .base import JobOperator
from .cues import cue_of
from .plans import corrections
from .prompts import show_markers
from .properties import properties_of, property_of
from .revise import named_after
from .styles import asked_styling, own_stylings, styling_in, styling_properties

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.commands.generate import FinishedTake
    from ..kinetiq_blender.blender.commands.generate_input import GenerateInput

NEW_SEEDS = 100_000  # few enough digits to read out to a colleague
# Where the sliders start, once they are turned on. Until then the backend chooses.
FIRST_STEPS, FIRST_GUIDANCE = 12, 3.0
_ALWAYS_FROM_SIDEBAR = ("prompt", "seconds", "seed")


def request_properties(**options: Any) -> dict[str, Any]:
    """For the sidebar and the operators alike."""
    declared = RequestSettings.declared()
    return {
        "prompt": StringProperty(name="Prompt", description="What the character does, in English", **options),
        **properties_of(declared, **options),
        "seconds": property_of(declared["seconds"], step=50, precision=1, **options),
        "seed": property_of(declared["seed"], soft_min=0, **options),
        "steps": property_of(declared["steps"], default=FIRST_STEPS, **options),
        "guidance": property_of(declared["guidance"], default=FIRST_GUIDANCE, step=10, precision=1, **options),
        "first_frame": IntProperty(
            name="Start", description="The frame on which the motion starts, in place of the playhead", **options
        ),
        **properties_of(OPTIONAL_REFINEMENT, **options),
        "use_scene": BoolProperty(
            name="Use the Scene",
            description="Go to the visible objects that a prompt names, and keep out of the others",
            default=True,
            **options,
        ),
        "fit_length": BoolProperty(
            name="Fit Length to Distance",
            description="A prompt with an object or a partner takes the time that it needs, unless there are cues",
            default=True,
            **options,
        ),
    }


def keep_property(**options: Any) -> Any:
    items = (
        ("NONE", "Neither", "Generate both characters"),
        (
            "ACTIVE",
            "The Active One's",
            "The active character keeps its action, and its partner is generated to meet it",
        ),
        ("PARTNER", "The Partner's", "The other selected character keeps its action, and the active one meets it"),
    )
    return EnumProperty(name="Keep Action", description="Whose action stays as it is", items=items, **options)


def _operator_properties(*left_out: str) -> dict[str, Any]:
    cues = BoolProperty(name="Cues", description="Follow the sidebar's cues", options={"SKIP_SAVE"})
    plan = StringProperty(
        name="Plan", description="A plan to follow, as JSON, in place of a prompt", options={"SKIP_SAVE"}
    )
    properties = request_properties(options={"SKIP_SAVE"}) | {"use_cues": cues, "plan": plan} | styling_properties()
    return {name: each for name, each in properties.items() if name not in left_out}


class Generating(JobOperator):
    """Subclasses say in `asked` what to make, and in `action_name` what to call it."""

    bl_options = {"UNDO"}
    properties: Any
    prompt: str
    plan: str

    def asked(self, context: bpy.types.Context, armature: bpy.types.Object, **common: Any) -> GenerationSettings:
        raise NotImplementedError

    def action_name(self, job: "GenerateInput") -> str:
        raise NotImplementedError

    def for_two(
        self, context: bpy.types.Context, armature: bpy.types.Object, settings: GenerationSettings
    ) -> "Steps[dict[int, GenerateInput]]":
        """The staged input of each generated character, by its session_uid, if there is a partner."""
        yield from ()
        return {}

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.commands import generate, generate_input
        from ..kinetiq_blender.blender.session.processes import link

        armature, scripted = active_armature(context), self._scripted_plan()
        settings = self.asked(
            context,
            armature,
            cues=_cues_of(character_settings(context)) if self.given(context, "use_cues") else (),
            **{name: self.given(context, name) for name in ("seed", "takes", "use_scene")},
            fit_length=self.given(context, "fit_length") and not self._has_length(),
            refinement={name: self.given(context, name) for name in OPTIONAL_REFINEMENT},
            **{name: self.optional(context, name) for name in ("steps", "guidance")},
        )
        if scripted:
            settings = replace(settings, plans=(scripted,))
        elif not self.properties.is_property_set("prompt"):
            corrected = corrections(character_settings(context))
            settings = replace(
                settings, plans=tuple(corrected[text] for text, _ in settings.prompts if text in corrected)
            )
        uid, backend = armature.session_uid, chosen_backend(context)
        if not (jobs := (yield from self.for_two(context, armature, settings))):
            job = yield from generate_input.read_input(context, still_there(context, uid), settings)
            jobs = {uid: (yield from generate_input.staged_input(link, backend, job, self.runner))}
        results = yield from generate.generate(link, backend, list(jobs.values()), self.runner)
        armature, job, parts = still_there(context, uid), next(iter(jobs.values())), list[generate.Part]()
        for (each, own_job), takes in zip(jobs.items(), results, strict=True):
            owner = still_there(context, each)
            name = f"{owner.name}: " * bool(own_job.settings.cast) + self.action_name(own_job)
            parts.append(generate.Part(owner, own_job, takes, name))
        actions, warnings = yield from generate.write(context, parts)
        own = CharacterSettings(context.scene, armature)
        if not self.properties.is_property_set("prompt"):
            own.take_over()
        if job.settings.is_list:
            _show_lengths(own, job)
            show_markers(own, job.settings.first_frame)
        first, last = actions[0].frame_range
        count, more = f"{len(actions)} takes of " * (len(actions) > 1), " and its partner's" * (len(parts) > 1)
        self.report({"INFO"}, f"Generated {count}'{actions[0].name}'{more} on frames {first:.0f} to {last:.0f}")
        self.warn(*dict.fromkeys(note for takes in results for note in _notes_of(takes)), *warnings)

    def _has_length(self) -> bool:
        return not hasattr(self, "seconds") or self.properties.is_property_set("seconds")

    def _scripted_plan(self) -> Plan | None:
        """It brings its own prompt, unless the script gives one."""
        if not self.plan:
            return None
        plan, *others = loads(self.plan)
        if others:
            raise KinetiqError(f"The plan is a list of {1 + len(others)}. Give one, and add the next with Extend.")
        if not self.properties.is_property_set("prompt"):
            self.prompt = plan.prompt
        return replace(plan, prompt=self.prompt)

    def given(self, context: bpy.types.Context, name: str) -> Any:
        """What the caller leaves out comes from the sidebar."""
        return character_settings(context).get(name) if self._is_from_sidebar(name) else getattr(self, name)

    def optional(self, context: bpy.types.Context, name: str) -> Any:
        """As `given`, for a setting that has a switch in the sidebar. None if it is off."""
        is_on = self._is_from_sidebar(name) and character_settings(context).get(f"use_{name}")
        return self.given(context, name) if is_on or self.properties.is_property_set(name) else None

    def styling(self, context: bpy.types.Context, revised: bpy.types.Action | None = None, frame: int = 0) -> Styling:
        """A revision keeps the styling that its action has on a frame, unless it is told otherwise."""
        sidebar, render = context.scene.kinetiq, context.scene.render
        is_plain = self.properties.is_property_set("prompt")
        kept = styling_at(revised, frame, render.fps / render.fps_base) if is_plain or sidebar.keep_style else NEUTRAL
        return asked_styling(self, kept if kept or is_plain else styling_in(sidebar.styling))

    def _is_from_sidebar(self, name: str) -> bool:
        """A script that gives its own prompt gets a plain take, whatever the animator has set up."""
        is_set = self.properties.is_property_set
        return not is_set(name) and (name in _ALWAYS_FROM_SIDEBAR or not is_set("prompt"))


def _cues_of(settings: CharacterSettings) -> tuple[Cue, ...]:
    """Sorted, so that their order changes nothing."""
    return tuple(sorted(cue_of(entry) for entry in settings.entries("cues") if entry.enabled))


def _show_lengths(settings: CharacterSettings, job: "GenerateInput") -> None:
    """The list takes the lengths that were fitted to the scene, so that its markers are true."""
    lengths = job.request.staging.lengths if job.request.staging else ()
    for entry, frames in zip(settings.entries("prompts"), lengths, strict=False):
        if abs(entry.seconds * job.request.fps - frames) > 1:
            entry.seconds = frames / job.request.fps


def _notes_of(takes: list["FinishedTake"]) -> list[str]:
    """Those that every take has are said once."""
    common = [note for note in takes[0].notes if all(note in take.notes for take in takes)]
    own = [(number, note) for number, take in enumerate(takes, 1) for note in take.notes if note not in common]
    return [note.text for note in common] + [f"Take {number}: {note.text}" for number, note in own]


class KINETIQ_OT_generate(Generating, bpy.types.Operator):
    """Animate the selected character from the prompt, as a new action that starts at the playhead"""

    bl_idname = "kinetiq.generate"
    bl_label = "Generate"

    __annotations__ = {
        **_operator_properties(),
        "partner": StringProperty(
            name="Partner",
            description="The second character's armature, in place of the selected one. Empty means none",
            options={"SKIP_SAVE"},
        ),
        "keep": keep_property(options={"SKIP_SAVE"}),
    }

    def for_two(
        self, context: bpy.types.Context, armature: bpy.types.Object, settings: GenerationSettings
    ) -> "Steps[dict[int, GenerateInput]]":
        """A second character that is only selected joins in if the prompt has a part for it."""
        from ..kinetiq_blender.blender.commands.partners import plans_for_two, staged_pair
        from ..kinetiq_blender.blender.session.processes import link

        is_named, backend = self.properties.is_property_set("partner"), chosen_backend(context)
        partner = context.scene.objects.get(self.partner) if is_named else selected_partner(context, armature)
        if is_named and self.partner and not (partner and partner.type == "ARMATURE" and partner != armature):
            raise KinetiqError(f"This scene has no other armature named '{self.partner}'. Name the second character's.")
        if not partner:
            return {}
        own = replace(settings, cast=(armature.name, partner.name), keep=self.given(context, "keep"))
        others = CharacterSettings(context.scene, partner)
        uses_cues = others.get("use_cues") if self._is_from_sidebar("use_cues") else self.use_cues
        cast = (
            (armature.session_uid, own),
            (partner.session_uid, replace(own, cues=_cues_of(others) if uses_cues else ())),
        )
        plans = yield from plans_for_two(link, backend, own, is_named)
        return (yield from staged_pair(context, link, backend, cast, plans, self.runner)) if plans else {}

    def asked(self, context: bpy.types.Context, armature: bpy.types.Object, **common: Any) -> GenerationSettings:
        is_single = any(map(self.properties.is_property_set, ("prompt", "seconds")))
        listed = () if is_single else character_settings(context).listed_prompts()
        first = self.optional(context, "first_frame")
        return GenerationSettings(
            "generate",
            listed or ((self.given(context, "prompt"), self.given(context, "seconds")),),
            context.scene.frame_current if first is None else first,
            is_list=bool(listed),
            loop=self.given(context, "loop"),
            styling=self.styling(context),
            own_stylings=own_stylings(character_settings(context)) if listed else (),
            **common,
        )

    def action_name(self, job: "GenerateInput") -> str:
        return ", ".join(check_prompt(text) for text, _ in job.settings.prompts if text.strip())


class KINETIQ_OT_regenerate(Generating, bpy.types.Operator):
    """Replace a range of frames with new motion from the prompt, in a copy of the action. Other frames stay"""

    bl_idname = "kinetiq.regenerate"
    bl_label = "Regenerate Range"

    __annotations__ = {
        **_operator_properties("seconds", "loop", "first_frame"),
        "frame_start": IntProperty(name="Start", description="First frame to replace", options={"SKIP_SAVE"}),
        "frame_end": IntProperty(name="End", description="Last frame to replace", options={"SKIP_SAVE"}),
    }

    def asked(self, context: bpy.types.Context, armature: bpy.types.Object, **common: Any) -> GenerationSettings:
        sidebar, is_set = context.scene.kinetiq, self.properties.is_property_set
        first = self.frame_start if is_set("frame_start") else sidebar.regenerate_start
        last = self.frame_end if is_set("frame_end") else sidebar.regenerate_end
        prompt = self.given(context, "prompt"), character_settings(context).get("seconds")
        styling = self.styling(context, refinement.playing(armature), (first + last) // 2)
        return GenerationSettings("regenerate", (prompt,), first, last, styling=styling, **common)

    def action_name(self, job: "GenerateInput") -> str:
        assert job.kept
        return named_after(job.kept.action_name, "regenerated")


class KINETIQ_OT_extend(Generating, bpy.types.Operator):
    """Carry on from the action's last pose with the prompt, in a copy of the action"""

    bl_idname = "kinetiq.extend"
    bl_label = "Extend"

    __annotations__ = _operator_properties("loop", "first_frame")

    def asked(self, context: bpy.types.Context, armature: bpy.types.Object, **common: Any) -> GenerationSettings:
        from ..kinetiq_blender.blender.action.nla import playback

        if not (stack := playback(armature)):
            raise KinetiqError(f"There is no action on '{armature.name}' to extend. Generate or choose one first.")
        prompt, last = (self.given(context, "prompt"), self.given(context, "seconds")), round(stack.last)
        action = refinement.playing(armature) or stack.layers[0].curves.action
        return GenerationSettings("extend", (prompt,), last + 1, styling=self.styling(context, action, last), **common)

    def action_name(self, job: "GenerateInput") -> str:
        assert job.kept
        return named_after(job.kept.action_name, "extended")


class KINETIQ_OT_new_seed(bpy.types.Operator):
    """Pick another seed, for another take of the same prompt"""

    bl_idname = "kinetiq.new_seed"
    bl_label = "New Seed"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        import secrets

        settings = context.scene.kinetiq
        settings.seed = (settings.seed + 1 + secrets.randbelow(NEW_SEEDS - 1)) % NEW_SEEDS
        return {"FINISHED"}


classes = (KINETIQ_OT_generate, KINETIQ_OT_regenerate, KINETIQ_OT_extend, KINETIQ_OT_new_seed)
