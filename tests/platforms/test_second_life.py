from dataclasses import replace

import numpy as np
import pytest
from support.platforms import second_life as viewer
from support.platforms.motions import MM, errors, flailing, still, times_of, walk_on

from kinetiq_blender.body.platforms import platform
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.exporting import ExportOptions, export
from kinetiq_blender.motion import quat

READERS = {".anim": viewer.read_anim, ".bvh": viewer.read_bvh}
# At half a turn, three 16-bit values hold the pelvis only to 0.45 degrees, which moves the hips by this much.
HALF_TURN_ERROR_M = 1.05 * MM
either_file = pytest.mark.parametrize("suffix", READERS)


def uploaded(clip, suffix=".anim", skeleton="sl-classic", **options):
    data, notes = export(clip, None, "a", suffix, ExportOptions(skeleton, **options))
    return READERS[suffix](data), " ".join(notes)


def body_error(animation, clip):
    played = viewer.play(animation, clip.skeleton, times_of(clip))
    return errors(played, clip)[list(clip.skeleton.roles.values())].max()


@either_file
@pytest.mark.parametrize("skeleton", ["sl-classic", "sl-bento"])
def test_the_viewer_plays_what_was_written(suffix, skeleton):
    for clip in (walk_on(skeleton), walk_on(skeleton, fps=29.97), flailing(skeleton)):
        animation, _ = uploaded(clip, suffix, skeleton)
        assert animation.duration == pytest.approx(clip.seconds, abs=1e-4)
        assert body_error(animation, clip) < HALF_TURN_ERROR_M
    assert body_error(animation, clip) < MM / 2


@either_file
def test_only_the_body_is_keyed_and_only_the_pelvis_is_moved(suffix):
    clip = walk_on("sl-bento")
    animation, _ = uploaded(clip, suffix, "sl-bento")
    assert set(animation.rotations) == {clip.skeleton.names[joint] for joint in clip.skeleton.roles.values()}
    assert set(animation.positions) == {"mPelvis"}


@either_file
def test_a_held_pose_keeps_every_joint_even_those_at_rest(suffix):
    clip = still("sl-classic", frames=1)
    animation, _ = uploaded(clip, suffix)
    assert len(animation.rotations) == len(clip.skeleton.roles) and animation.duration > 0
    assert body_error(animation, clip) < MM


def test_bvh_starts_with_a_t_pose_in_inches_under_the_traditional_names():
    data = export(walk_on("sl-classic"), None, "a", ".bvh", ExportOptions("sl-classic")).data
    reference = viewer.read_bvh(data).settings["reference"]
    assert reference[1] == pytest.approx(42.0, abs=0.02) and not np.delete(reference, 1).any()
    assert all(f" {alias}\n".encode() in data for alias in viewer.ALIASES)


def test_priority_loop_points_and_easing_are_stored():
    options = {"priority": "6", "loop_start_s": 0.2, "loop_end_s": 0.9, "ease_in_s": 0.0, "ease_out_s": 2.0}
    settings = uploaded(walk_on("sl-classic"), **options)[0].settings
    stored = [settings[name] for name in ("priority", "loop", "loop_in", "loop_out", "ease_in", "ease_out")]
    assert stored == pytest.approx([6, 1, 0.2, 0.9, 0.0, 2.0]) and settings["joint_priorities"] == {6}


def test_a_clip_made_as_a_loop_loops_unless_told_not_to():
    clip = replace(walk_on("sl-classic"), loop=(3, 27))
    settings = uploaded(clip, priority="0")[0].settings
    assert [settings[name] for name in ("priority", "loop", "loop_in", "loop_out")] == pytest.approx([0, 1, 0.1, 0.9])
    assert not uploaded(clip, loop=False)[0].settings["loop"]
    assert "In to 10.000% and Out to 90.000%" in uploaded(clip, ".bvh")[1]


def test_easing_fits_into_a_motion_that_plays_once():
    settings = uploaded(still("sl-classic", frames=7))[0].settings
    assert (settings["ease_in"], settings["ease_out"]) == pytest.approx((0.1, 0.1))
    with pytest.raises(KinetiqError, match="Shorten the easing"):
        uploaded(still("sl-classic", frames=7), ease_in_s=0.5)


@either_file
def test_sixty_seconds_is_the_longest(suffix):
    assert uploaded(still("sl-classic", 1801), suffix)[0].duration == pytest.approx(60, abs=0.01)
    with pytest.raises(KinetiqError, match=r"60\.50 s long.*at most 60 s\. Shorten"):
        uploaded(still("sl-classic", 122, fps=2.0), suffix)


@either_file
def test_travel_past_five_metres_is_refused_unless_it_can_be_taken_out(suffix):
    clip = still("sl-classic", 31)
    far = replace(clip, root=clip.root + np.linspace(0, 1, 31)[:, None] * (0, 0, 6.1))
    with pytest.raises(KinetiqError, match=r"travels 6\.10 m.*in place, or end it before 0\.83 s"):
        uploaded(far, suffix)
    assert np.abs(uploaded(far, suffix, in_place=True)[0].positions["mPelvis"][1]).max() < 0.01
    animation, notes = uploaded(replace(clip, root=clip.root + np.array([8, 0, 0])), suffix)
    assert "Moved the motion 8.0 m" in notes and body_error(animation, clip) < MM


def test_keys_are_thinned_to_fit_and_the_note_is_true():
    clip = flailing("sl-classic", frames=1700, radians=0.2, smoothness=5.0)
    animation, notes = uploaded(clip)
    assert f"up to {body_error(animation, clip) / MM:.1f} mm" in notes


@either_file
def test_motion_too_busy_to_fit_is_refused(suffix):
    with pytest.raises(KinetiqError, match=r"at most 250,000\. Shorten it to about \d\d s"):
        uploaded(flailing("sl-classic", frames=1600, smoothness=0), suffix)


def test_face_and_fingers_pass_through_from_an_avatar_of_another_size():
    skeleton = platform("sl-bento").skeleton
    jaw, lip, finger = map(skeleton.names.index, ("mFaceJaw", "mFaceLipCornerLeft", "mHandIndex2Left"))
    clip = flailing("sl-bento", joints=[jaw, finger], radians=0.3)
    moves = np.zeros((clip.frames, len(skeleton), 3))
    moves[:, lip, 1] = np.linspace(0, 0.012, clip.frames)
    larger = replace(skeleton, rest=1.2 * skeleton.rest, roles={})
    clip = replace(clip, skeleton=larger, root=np.tile(larger.rest[0], (clip.frames, 1)), translations=moves)
    animation, _ = uploaded(clip, skeleton="sl-bento")
    for joint in (jaw, finger):
        last = animation.rotations[skeleton.names[joint]][1][-1, [1, 2, 0, 3]]
        assert quat.angle(quat.multiply(quat.inverse(last), clip.rotations[-1, joint])) < np.radians(0.5)
    place = animation.positions["mFaceLipCornerLeft"][1][-1, [1, 2, 0]]
    assert place == pytest.approx(skeleton.offsets[lip] + (0, 0.01, 0), abs=2e-4)
    assert "mFaceLipCornerLeft was left out" in uploaded(clip, ".bvh", "sl-bento")[1]


def test_a_rig_a_hair_off_the_platforms_does_not_reshape_the_avatar():
    clip = flailing("sl-classic")
    off = clip.skeleton.rest + np.random.default_rng(0).uniform(-2e-4, 2e-4, clip.skeleton.rest.shape)
    animation, _ = uploaded(replace(clip, skeleton=replace(clip.skeleton, rest=off)))
    assert set(animation.positions) == {"mPelvis"} and body_error(animation, clip) < MM
