"""Styles in Blender: choosing them, keeping them, restyling, and the user's own files."""

import importlib
import shutil

import bpy
import numpy as np
import pytest
from kinetiq_backend.server.app import build_app
from support.scenes import census, heads, keys
from support.servers import HeldSource, closed_address, running
from support.strides import strides
from support.styles import write_style

from kinetiq_blender.body.mannequin.build import mannequin
from kinetiq_blender.formats.exporting import write_motion
from kinetiq_blender.retarget.transfer import transfer
from kinetiq_blender.styles.styling import NEUTRAL, Styling

PROUD, MIXED = Styling((("proud", 1.0),)), Styling((("proud", 0.8), ("weary", 0.3)), -0.6)


@pytest.fixture(scope="module")
def styles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("styles")
    for seed, name in enumerate(("proud", "weary", "feminine", "masculine")):
        write_style(folder, name, seed)
    return folder


@pytest.fixture(scope="module")
def server(styles):
    source = HeldSource(styles)
    with running(build_app(source, "")) as url:
        yield source, url


@pytest.fixture
def rig(mannequin_rig):
    """Without its mesh, which takes long to prepare."""
    bpy.data.batch_remove(mannequin_rig.children)
    return mannequin_rig


@pytest.fixture
def asked(server, preferences):
    """Gives the prompts that the server has had since last asked, with their stylings."""
    source, preferences.url = server
    preferences.backend = "REMOTE"

    def since():
        requests, source.requests = source.requests, []
        return {each.prompt: each.styling for request in requests for each in request.segments if each.prompt}

    since()
    return since


@pytest.fixture
def own(extension, tmp_path, monkeypatch):
    """The user's folder of styles, which a local backend reads when it starts."""
    processes = importlib.import_module(f"{extension.__name__}.kinetiq_blender.blender.session.processes")
    monkeypatch.setenv("KINETIQ_STYLES", str(tmp_path / "own"))
    processes.link.close()
    yield tmp_path / "own"
    processes.link.close()


@pytest.fixture
def available(extension):
    """What the panels would show, once the timer has run."""
    cache = importlib.import_module(f"{extension.__name__}.operators.style_cache").style_cache

    def shown():
        cache.forget()
        assert cache.available(bpy.context) is None
        while cache.job.timer():
            pass
        return cache.available(bpy.context)

    return shown


def mix(mixer, styling):
    for name, weight in styling.styles:
        with bpy.context.temp_override(kinetiq_mixer=mixer):
            bpy.ops.kinetiq.add_style(name=name)
        mixer.styles[name].weight = weight
    mixer.gender = styling.gender


def refused(explanation, operator, **arguments):
    before = census()
    with pytest.raises(RuntimeError, match=explanation):
        operator(**arguments)
    assert census() == before


def test_the_sidebars_mix_is_used_unless_a_script_gives_its_own_prompt_or_styles(asked, rig):
    sidebar = bpy.context.scene.kinetiq
    sidebar.prompt, sidebar.seconds = "walk", 0.5
    mix(sidebar.styling, MIXED)
    for arguments, styling in (
        ({}, MIXED),
        ({"styles": "Proud"}, Styling(PROUD.styles, MIXED.gender)),
        ({"prompt": "walk"}, NEUTRAL),
        ({"prompt": "walk", "styles": "weary = 0.3, proud=0.8", "gender": -0.6}, MIXED),
    ):
        bpy.ops.kinetiq.generate(**arguments)
        assert asked() == {"walk": styling}


@pytest.mark.parametrize(
    ("arguments", "explanation"),
    [
        ({"styles": "prowd"}, "Choose from proud, weary"),
        ({"styles": "proud=2"}, "from 0 to 1.5"),
        ({"gender": 3}, "The gender is 3"),
    ],
)
def test_a_styling_that_cannot_be_had_is_refused(asked, rig, arguments, explanation):
    refused(explanation, bpy.ops.kinetiq.generate, prompt="walk", **arguments)
    assert not asked()


def test_each_prompts_styling_outlasts_saving_is_kept_by_revisions_and_can_be_restored(asked, rig, tmp_path):
    sidebar = bpy.context.scene.kinetiq
    mix(sidebar.styling, PROUD)
    for text in ("walk", "run"):
        bpy.ops.kinetiq.add_prompt()
        sidebar.prompts[-1].text, sidebar.prompts[-1].seconds = text, 1
    sidebar.prompts[1].use_styling = True
    assert sidebar.prompts[1].styling.styles.keys() == ["proud"]
    mix(sidebar.prompts[1].styling, MIXED)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.kinetiq.generate()
    assert asked() == {"walk": PROUD, "run": MIXED}

    sidebar, data = bpy.context.scene.kinetiq, bpy.context.object.animation_data
    generated = data.action
    sidebar.prompts.clear()
    sidebar.styling.styles[0].name, sidebar.prompt, sidebar.seconds = "weary", "hop", 0.5
    bpy.ops.kinetiq.regenerate(frame_start=5, frame_end=25)
    assert asked() == {"hop": PROUD}
    bpy.ops.kinetiq.smooth()
    bpy.ops.kinetiq.extend(prompt="wave")
    assert asked() == {"wave": MIXED}
    sidebar.keep_style = False
    bpy.ops.kinetiq.extend()
    assert asked() == {"hop": Styling((("weary", 1.0),))}

    data.action = generated
    bpy.ops.kinetiq.restore_settings()
    bpy.ops.kinetiq.generate()
    assert asked() == {"walk": PROUD, "run": MIXED}


def test_the_panels_offer_a_servers_styles_and_say_what_is_missing(asked, available, preferences):
    shown = available()
    assert (list(shown.styles), shown.gender) == (["proud", "weary"], True)
    assert (shown.why_unusable("proud"), "not on the server" in shown.why_unusable("gone")) == ("", True)
    preferences.url = closed_address()
    assert "cannot be reached" in available().problem


def test_a_colleagues_style_is_installed_under_its_own_name_and_removed(own, available, styles, tmp_path):
    sent = shutil.copy(styles / "proud.safetensors", tmp_path / "Pröud (1).SAFETENSORS")
    assert "not installed" in available().why_unusable("proud")
    for _ in range(2):
        bpy.ops.kinetiq.install_style(filepath=str(sent))
    assert (available().styles["proud"], available().own) == ("Made up for a test", ("proud",))

    other, antique = write_style(tmp_path, "proud", seed=9), write_style(tmp_path, "antique", base="0" * 64)
    (torn := tmp_path / "torn.safetensors").write_bytes(other.read_bytes()[:-9])
    for path, explanation in ((other, "Remove it first"), (antique, "another model"), (torn, "damaged")):
        refused(explanation, bpy.ops.kinetiq.install_style, filepath=str(path))
    assert [path.read_bytes() for path in own.iterdir()] == [sent.read_bytes()]

    shutil.copy(torn, own)
    assert "damaged" in available().why_unusable("torn")
    refused("Choose from proud, torn", bpy.ops.kinetiq.remove_style, name="../proud")
    for name in available().own:
        bpy.ops.kinetiq.remove_style(name=name)
    assert not list(own.iterdir())


def test_restyle_makes_a_copy_with_the_same_frames_path_and_other_curves(own, styles, rig, tmp_path):
    bpy.ops.kinetiq.install_style(filepath=str(styles / "proud.safetensors"))
    refused("no action", bpy.ops.kinetiq.restyle, styles="proud")
    write_motion(tmp_path / "Walk.glb", transfer(strides(2.0, turn_rate=0.4), mannequin().skeleton))
    rig.location.x, rig.rotation_euler.z = 3, 1
    bpy.context.scene.frame_set(20)
    bpy.ops.kinetiq.retarget(filepath=str(tmp_path / "Walk.glb"), raw=True)
    rig["glow"] = 1.0
    rig.keyframe_insert('["glow"]', frame=30)
    walk, frames, bones = rig.animation_data.action, range(20, 81, 5), ["Hips", "Head", "LeftHand"]
    before, walk_keys = heads(rig, frames, bones), keys(walk)
    refused("No style is chosen", bpy.ops.kinetiq.restyle)

    bpy.ops.kinetiq.restyle(styles="proud", seed=3)
    action, moved = rig.animation_data.action, heads(rig, frames, bones) - before
    assert (action.name, tuple(action.frame_range)) == (f"{walk.name} (restyled)", (20, 80))
    assert np.abs(moved[:, 0, :2]).max() < 0.05
    assert np.abs(moved[:, 1:]).max() > 0.02
    assert ('["glow"]', 0) in keys(action)
    assert all(np.array_equal(values, walk_keys[curve]) for curve, values in keys(walk).items())

    bpy.ops.kinetiq.restore_settings()
    sidebar = bpy.context.scene.kinetiq
    assert (rig.animation_data.action, sidebar.seed, sidebar.styling.styles.keys()) == (walk, 3, ["proud"])
