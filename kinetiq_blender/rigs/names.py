"""What a bone's name says about it, in any of the common conventions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

# Each word that a convention uses, under the word that the mapper knows it by.
_SYNONYMS = {
    "hips": "hips pelvis lowerbody",
    "hip": "hip",
    "spine": "spine abdomen waist torso chest thorax lowerback upperback upperbody ribs belly",
    "neck": "neck lowerneck upperneck",
    "head": "head",
    "clavicle": "clavicle collar collarbone clav scapula",
    "shoulder": "shoulder shldr",
    "upperarm": "upperarm uparm armupper humerus bicep",
    "arm": "arm",
    "forearm": "forearm lowerarm lowarm loarm armlower elbow radius",
    "hand": "hand wrist",
    "palm": "palm metacarpal carpal inhand",
    "thigh": "thigh upperleg upleg legupper femur",
    "leg": "leg",
    "shin": "shin calf knee lowerleg lowleg loleg leglower foreleg tibia",
    "ankle": "ankle",
    "foot": "foot",
    "toe": "toe toes toebase ball",
    "thumb": "thumb",
    "index": "index pointer",
    "middle": "middle mid",
    "ring": "ring",
    "little": "little pinky pinkie",
}
_PARTS = {word: part for part, words in _SYNONYMS.items() for word in words.split()}
FINGER_PARTS = ("thumb", "index", "middle", "ring", "little")
_SIDES = {"l": "left", "left": "left", "lf": "left", "r": "right", "right": "right", "rt": "right"}
_TIPS = {"end", "nub", "leaf", "tip", "site", "top"}
_HELPERS = {
    *("ik", "fk", "ctrl", "ctl", "control", "pole", "target", "mch", "org", "vis", "tweak", "parent"),
    *("twist", "roll", "share", "corrective", "helper", "socket", "slot", "attach", "adj", "sec"),
    *("cancel", "dummy", "shadow"),
}
# MMD's standard bones. Only a whole word counts, since a necklace or a bracelet starts as a neck or an arm does.
_JAPANESE = {
    **{"下半身": "hips", "上半身": "spine", "首": "neck", "頭": "head", "肩": "clavicle", "腕": "upperarm"},
    **{"ひじ": "forearm", "肘": "forearm", "手首": "hand", "腕捩": "twist", "手捩": "twist", "ダミー": "dummy"},
    **{"足": "thigh", "ひざ": "shin", "膝": "shin", "足首": "foot", "つま先": "toe", "足先": "toe"},
    **{"親指": "thumb", "人指": "index", "人差指": "index", "中指": "middle", "薬指": "ring", "小指": "little"},
    **{"": "", "左": "left", "右": "right", "先": "tip", "腰キャンセル": "cancel"},
}
_JAPANESE_WORD = re.compile(r"([左右]?)([^\x00-\x7f]*)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_PHRASE = 2
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Meaning:
    """`helper` marks controls, twist bones and the like, and `tip` a bone that only shows where its parent ends."""

    part: str | None
    side: str | None
    helper: bool
    tip: bool

    @property
    def is_marker(self) -> bool:
        """Whether the bone is no part of the body, whatever part it is named after."""
        return self.helper or self.tip


def without_namespace(name: str) -> str:
    return re.split(r"[:|]", name)[-1]


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_in_english(without_namespace(name)))]


def _in_english(name: str) -> str:
    def translated(found: re.Match[str]) -> str:
        side, word = found.groups()
        word, tip = (word, "") if word in _JAPANESE or not word.endswith("先") else (word[:-1], "先")
        return f"_{'_'.join(_JAPANESE.get(each, '') for each in (side, word, tip))}_" if found[0] else ""

    return name if name.isascii() else _JAPANESE_WORD.sub(translated, unicodedata.normalize("NFKC", name))


def telling_names(names: Sequence[str], parents: Sequence[int]) -> list[str]:
    """The names of a rig's bones, parents first, without the words that would mislead.

    A word that nearly all have is the character's name, as in "TopGun_Hips". And a bone that carries a part of the body
    is no tip, even if it is called "Leg_Top".
    """
    names = [_in_english(without_namespace(name)) for name in names]
    counts = Counter(word for name in names for word in set(_WORD.findall(name)))
    common = {word for word, count in counts.items() if count >= _NEARLY_ALL * len(names)}
    carriers = set()
    for bone in reversed(range(len(names))):
        names[bone] = _without(names[bone], common)
        if bone in carriers:
            names[bone] = _without(names[bone], {word for word in _WORD.findall(names[bone]) if word.lower() in _TIPS})
        if bone in carriers or ((said := meaning(names[bone])).part and not said.is_marker):
            carriers.add(parents[bone])
    return names


def _without(name: str, words: set[str]) -> str:
    """Each is taken out only once, since "R2_R_Hand" is a right hand."""
    for word in words:
        if found := next((each for each in _WORD.finditer(name) if each[0] == word), None):
            name = f"{name[: found.start()]}_{name[found.end() :]}"
    return name


def are_twins(a: str, b: str) -> bool:
    """Whether two names differ only in their side."""
    words = [
        [word for word in re.findall(rf"{_WORD.pattern}|\d+|[^\x00-\x7f左右]+", name) if word.lower() not in _SIDES]
        for name in (a, b)
    ]
    return words[0] == words[1] and {meaning(a).side, meaning(b).side} == {"left", "right"}


def is_twist(name: str) -> bool:
    words = set(_words(name))
    return not words.isdisjoint(("twist", "roll")) and words.isdisjoint(("cor", *_TIPS))


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    words = [piece for word in _words(name) for piece in _split_side(word)]
    sides = sorted((word for word in words if word in _SIDES), key=len)  # "Left" outweighs the "R" of "R15"
    side = _SIDES[sides[-1]] if sides else None
    words = [word for word in words if word not in _SIDES]
    return Meaning(_part(words), side, not _HELPERS.isdisjoint(words), not _TIPS.isdisjoint(words))


def _split_side(word: str) -> tuple[str, ...]:
    """Part a side from the word it is run into: "lfemur", "lefthand", "thighl"."""
    if word not in _PARTS:
        for side in _SIDES:
            for rest in (word.removeprefix(side), word.removesuffix(side)):
                if rest in _PARTS:
                    return side, rest
    return (word,)


def _part(words: list[str]) -> str | None:
    """The last part named, since names run from the general to the particular: "LeftHandIndex1"."""
    for stop in range(len(words), 0, -1):
        for start in range(max(0, stop - _LONGEST_PHRASE), stop):
            part = _PARTS.get("".join(words[start:stop]))
            if part == "palm":  # "index_metacarpal" belongs to the palm, but "ThumbMetacarpal" to the thumb
                return "thumb" if "thumb" in words else part
            if part == "middle" and any(_PARTS.get(word) in ("spine", "neck", "head") for word in words):
                continue  # "Spine_Mid" is no finger
            if part:
                return part
    return None
