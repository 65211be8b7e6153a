"""The one kind of exception that hosts show to the user as it is."""


class KinetiqError(Exception):
    """Bad input or a failed service. The message names the cause and the remedy."""
