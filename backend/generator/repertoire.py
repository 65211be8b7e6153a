"""What a model was taught, so that a prompt far from all of it gets a warning instead of a puzzling take."""

import re
from dataclasses import dataclass

import numpy as np

from kinetiq_blender.motion.arrays import Array, unit

# A cosine. Scenery and names lower it too, so it decides only for prompts with no known verb.
FAMILIAR_ABOVE = 0.5
SUGGESTIONS = 3
# Suggestions closer to each other than this are the same one.
SAME_ABOVE = 0.7


def sentence_vector(words: Array) -> Array:
    return unit(words.mean(axis=0))


@dataclass(frozen=True, eq=False)
class Repertoire:
    """Plain prompts for the actions in the training data, their sentence vectors, and the captions' verbs."""

    prompts: tuple[str, ...]
    vectors: Array
    verbs: frozenset[str]

    def advice(self, prompt: str, words: Array) -> str | None:
        """None if the prompt, encoded as `words`, is near something known."""
        if not self.prompts or not prompt or self.verbs.intersection(re.findall(r"[a-z-]+", prompt.lower())):
            return None
        # Every prompt is about a person moving. With that taken out, what is left is the action.
        centre = self.vectors.mean(axis=0, dtype=np.float32)
        known = unit(self.vectors - centre)
        likeness = known @ unit(sentence_vector(words) - centre)
        if likeness.max() > FAMILIAR_ABOVE:
            return None
        nearest = []
        for _ in range(SUGGESTIONS):
            best = likeness.argmax()
            nearest.append(f"'{self.prompts[best]}'")
            likeness[known @ known[best] > SAME_ABOVE] = -np.inf
        return (
            f"The model knows nothing much like '{prompt}', so the take may not match. Nearest: {', '.join(nearest)}."
        )
