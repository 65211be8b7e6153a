import json
from dataclasses import replace

import pytest
from support.rigs import figure, without

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.rigs.bone_map import LARGEST_PRESET_BYTES, BoneMap
from kinetiq_blender.rigs.mapping import with_guessed_roles

RIG = replace(figure(), roles={})
MAP = replace(
    BoneMap.of(figure()),
    fk={"head": 'Kopf "ü"'},
    ik={"leftFoot": "goal"},
    adjustments={"leftUpperArm": (0.0, 5.0, -9.5)},
)


def test_a_map_gives_a_skeleton_its_roles():
    assert MAP.apply(RIG).roles == figure().roles


def test_a_guess_for_an_unfinished_rig_keeps_what_was_found():
    bones = BoneMap.of(with_guessed_roles(without(RIG, "Leg", "Foot", "Toes"))).bones
    assert bones["leftHand"] == "leftHand" and "leftFoot" not in bones


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_preset_survives_an_editor(tmp_path, encoding):
    path = tmp_path / "preset.json"
    path.write_bytes(MAP.to_json().replace("\n", "\r\n").encode(encoding))
    assert BoneMap.read(path) == MAP


def test_a_preset_fits_the_same_rig_in_another_namespace():
    rig = replace(RIG, names=[f"hero:{name}" for name in RIG.names])
    assert MAP.renamed_for(rig.names).apply(rig).roles == figure().roles


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a Kinetiq bone map"),
        ({"bones": {"leftfoot": "a"}}, "nearest is 'leftFoot'"),
        ({"bones": {"hips": 3}}, "name of a bone"),
        ({"fk": []}, "table of roles"),
        ({"bone": {}}, "unknown field"),
        ({"adjustments": {"head": [0, float("nan"), 0]}}, "three angles"),
    ],
)
def test_a_faulty_preset_is_refused_by_its_fault(change, message):
    with pytest.raises(KinetiqError, match=message):
        BoneMap.from_json(json.dumps(json.loads(MAP.to_json()) | change))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not valid JSON"), (b"\xff\xd8\xff", "not valid JSON"), (b" " * (LARGEST_PRESET_BYTES + 1), "too large")],
    ids=["empty", "binary", "huge"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "preset.json").write_bytes(content)
    with pytest.raises(KinetiqError, match=message):
        BoneMap.read(path)


@pytest.mark.parametrize(
    ("bones", "message"),
    [
        ({"head": "gone"}, "'gone' as the head"),
        ({"head": "neck"}, "'neck' is both"),
        ({"head": "neck", "neck": "head"}, "is a parent of the neck"),
    ],
)
def test_a_map_that_does_not_fit_names_the_bone(bones, message):
    with pytest.raises(KinetiqError, match=message):
        BoneMap(MAP.bones | bones).apply(RIG)
