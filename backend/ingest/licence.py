"""Whose motion it is, and on what terms it may be used."""

import re
from dataclasses import dataclass, fields, replace

from kinetiq_blender.errors import KinetiqError

UNSTATED = "unstated"
GIVEN, NOT_NEEDED, REFUSED = "given", "not-needed", "refused"

_ANSWERS = {
    GIVEN: r"given|granted|obtained|signed|yes|y|true|1",
    NOT_NEEDED: r"not[ _-](needed|required)|n/a",
    REFUSED: r"refused|declined|denied|withdrawn|revoked|no|n|false|0",
}
_REFUSAL = r"\b(refus(ed|al|es)|declined|denied|withdr(awn|ew)|revoked|no consent|not given)\b"
_REFERENCE = r"\s*(?:[:,;]\s*(?P<reference>.*))?"


@dataclass(frozen=True)
class Terms:
    """What is empty has not been stated. `consent` is one of the three answers, and perhaps ": " and a reference."""

    source: str = ""
    licence: str = ""
    consent: str = ""

    @classmethod
    def typed(cls, source: str, licence: str, consent: str) -> "Terms":
        return cls(" ".join(source.split()), " ".join(licence.split()), _consent(" ".join(consent.split())))

    def over(self, others: "Terms") -> "Terms":
        """These, and the others where these state nothing."""
        return replace(others, **{field.name: value for field in fields(self) if (value := getattr(self, field.name))})

    @property
    def is_refused(self) -> bool:
        return self.consent.startswith(REFUSED)

    @property
    def is_complete(self) -> bool:
        return not {self.licence, self.consent} & {"", UNSTATED}


def reads_as_refusal(text: str) -> bool:
    """For text outside the consent column, where "declined handshake" is only a caption."""
    return bool(
        re.search(rf"^{_REFUSAL}\s*($|[:,;(.!])|consent.*{_REFUSAL}|{_REFUSAL}.*consent|no consent", text, re.I)
    )


def _consent(text: str) -> str:
    """Free text is not taken, since "pending" or "nein" would pass for consent."""
    if not text:
        return ""
    for answer, spellings in _ANSWERS.items():
        if found := re.fullmatch(f"(?:{spellings}){_REFERENCE}", text, re.IGNORECASE):
            if answer != REFUSED and re.search(_REFUSAL, text, re.IGNORECASE):
                break
            return f"{answer}: {found['reference']}" if found["reference"] else answer
    raise KinetiqError(
        f"The consent is '{text}'. Write {GIVEN}, {NOT_NEEDED} or {REFUSED}, with any reference after a colon."
    )
