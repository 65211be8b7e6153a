"""8-bit weights for the transformer's blocks, which halve the time of a step on a CPU.

A style is added to the weights first, so the graph is rewritten as it is loaded. The `onnx` package is not among the
libraries that generation needs, so the few protobuf fields concerned are read and written here.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from kinetiq_blender.motion.arrays import Array

# Without VNNI, x86 adds pairs of products in 16 bits, which the whole range of a byte would overflow.
LARGEST = 63
# The layers at either end stay in floating point: rounding there would be jitter.
QUANTISED_PREFIX = "blocks."
_DOMAIN = b"com.microsoft"

# Field numbers of onnx.proto.
_GRAPH, _OPSET = 7, 8
_NODE, _INITIALIZER = 1, 5
_INPUT, _OUTPUT, _OP_TYPE, _NODE_DOMAIN = 1, 2, 4, 7
_DIMS, _DATA_TYPE, _NAME, _RAW_DATA = 1, 2, 8, 9
_DATA_TYPES = {"float32": 1, "int8": 3}
_VARINT, _BYTES = 0, 2

Field = tuple[int, bytes | int]


def quantised(model: bytes, parameters: Mapping[str, Array]) -> tuple[bytes, dict[str, Array]]:
    """The model with integer matrix products in its blocks, and the parameters that it still refers to by name."""
    fields = list(_read(model))
    graph = list(_read(_all(fields, _GRAPH)[0]))
    nodes = [list(_read(node)) for node in _all(graph, _NODE)]
    matrices = {
        _all(node, _OUTPUT)[0]: name
        for node in nodes
        if _all(node, _OP_TYPE) == [b"Transpose"]
        and (name := _all(node, _INPUT)[0]).decode().startswith(QUANTISED_PREFIX)
    }
    kept_nodes = (node for node in nodes if _all(node, _OUTPUT)[0] not in matrices)
    rewritten: list[Field] = [(_NODE, _write(_product(node, matrices))) for node in kept_nodes]
    rewritten += [
        (number, value)
        for number, value in graph
        if number != _NODE and not (number == _INITIALIZER and _name_of(value) in matrices.values())
    ]
    kept = dict(parameters)
    for name in matrices.values():
        weight = kept.pop(name.decode()).astype(np.float32).T
        scale = np.maximum(np.abs(weight).max(axis=0), np.finfo(np.float32).tiny) / LARGEST
        rewritten += [_tensor(name, np.rint(weight / scale).astype(np.int8)), _tensor(name + b".scale", scale)]
    others = [field for field in fields if field[0] != _GRAPH]
    return _write([*others, (_GRAPH, _write(rewritten)), (_OPSET, _write([(1, _DOMAIN), (2, 1)]))]), kept


def _product(node: list[Field], matrices: Mapping[bytes, bytes]) -> list[Field]:
    inputs = _all(node, _INPUT)
    if _all(node, _OP_TYPE) != [b"MatMul"] or inputs[1] not in matrices:
        return node
    name = matrices[inputs[1]]
    wiring = [(_INPUT, inputs[0]), (_INPUT, name), (_INPUT, name + b".scale"), (_OUTPUT, _all(node, _OUTPUT)[0])]
    return [*wiring, (_OP_TYPE, b"DynamicQuantizeMatMul"), (_NODE_DOMAIN, _DOMAIN)]


def _tensor(name: bytes, values: Array) -> Field:
    about: list[Field] = [(_DATA_TYPE, _DATA_TYPES[values.dtype.name]), (_NAME, name), (_RAW_DATA, values.tobytes())]
    return _INITIALIZER, _write([*((_DIMS, size) for size in values.shape), *about])


def _name_of(tensor: bytes | int) -> bytes:
    assert isinstance(tensor, bytes)
    return _all(list(_read(tensor)), _NAME)[0]


def _all(fields: list[Field], wanted: int) -> list[bytes]:
    return [value for number, value in fields if number == wanted and isinstance(value, bytes)]


def _read(message: bytes) -> Iterator[Field]:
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


def _write(fields: list[Field]) -> bytes:
    return b"".join(
        _varint(number << 3 | _BYTES) + _varint(len(value)) + value
        if isinstance(value, bytes)
        else _varint(number << 3 | _VARINT) + _varint(value)
        for number, value in fields
    )


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
