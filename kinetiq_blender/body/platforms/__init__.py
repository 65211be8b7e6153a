"""The skeletons that games and virtual worlds fix, each read from a file in skeletons/."""

from .catalogue import SKELETONS, Platform, platform, platform_character

__all__ = ["SKELETONS", "Platform", "platform", "platform_character"]
