"""Just enough of protobuf to alter an ONNX graph, since the `onnx` package is not among generation's libraries."""

from collections.abc import Iterator

_VARINT, _BYTES = 0, 2

Field = tuple[int, bytes | int]


def values_of(fields: list[Field], wanted: int) -> list[bytes]:
    return [value for number, value in fields if number == wanted and isinstance(value, bytes)]


def read(message: bytes) -> Iterator[Field]:
    """The messages read here have no fields of fixed width."""
    at = 0
    while at < len(message):
        tag, at = _read_varint(message, at)
        value, at = _read_varint(message, at)
        if tag & 7 == _BYTES:
            yield tag >> 3, message[at : at + value]
            at += value
        else:
            yield tag >> 3, value


def _read_varint(message: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while message[at] & 0x80:
        value, shift, at = value | (message[at] & 0x7F) << shift, shift + 7, at + 1
    return value | message[at] << shift, at + 1


def write(fields: list[Field]) -> bytes:
    return b"".join(
        _varint(number << 3 | _BYTES) + _varint(len(value)) + value
        if isinstance(value, bytes)
        else _varint(number << 3 | _VARINT) + _varint(value)
        for number, value in fields
    )


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
