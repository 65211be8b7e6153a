"""The one kind of exception that hosts show to the user as it is."""


class KinetiqError(Exception):
    """Bad input or a failed service. The message names the cause and the remedy."""


def as_kinetiq_error(error: Exception) -> KinetiqError:
    """One job's failure as a message, whatever it was, so that the other jobs go on."""
    if isinstance(error, KinetiqError):
        return error
    if isinstance(error, MemoryError):
        return KinetiqError("There was not enough memory. Split the motion, or run fewer jobs at once.")
    return KinetiqError(f"Kinetiq failed on it ({type(error).__name__}: {error}). Please report this, with the file.")
