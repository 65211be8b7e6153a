"""8-bit weights for the transformer's blocks, which halve the time of a step on a CPU.

A style is added to the weights first, so the graph is rewritten as it is loaded.
"""

from collections.abc import Mapping

import numpy as np

from kinetiq_blender.motion.arrays import Array

from .protobuf import Field, read, values_of, write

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


def quantised(model: bytes, parameters: Mapping[str, Array]) -> tuple[bytes, dict[str, Array]]:
    """The model with integer matrix products in its blocks, and the parameters that it still refers to by name."""
    fields = list(read(model))
    graph = list(read(values_of(fields, _GRAPH)[0]))
    nodes = [list(read(node)) for node in values_of(graph, _NODE)]
    matrices = {
        values_of(node, _OUTPUT)[0]: name
        for node in nodes
        if values_of(node, _OP_TYPE) == [b"Transpose"]
        and (name := values_of(node, _INPUT)[0]).decode().startswith(QUANTISED_PREFIX)
    }
    kept_nodes = (node for node in nodes if values_of(node, _OUTPUT)[0] not in matrices)
    rewritten: list[Field] = [(_NODE, write(_product(node, matrices))) for node in kept_nodes]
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
    return write([*others, (_GRAPH, write(rewritten)), (_OPSET, write([(1, _DOMAIN), (2, 1)]))]), kept


def _product(node: list[Field], matrices: Mapping[bytes, bytes]) -> list[Field]:
    inputs = values_of(node, _INPUT)
    if values_of(node, _OP_TYPE) != [b"MatMul"] or inputs[1] not in matrices:
        return node
    name = matrices[inputs[1]]
    wiring = [(_INPUT, inputs[0]), (_INPUT, name), (_INPUT, name + b".scale"), (_OUTPUT, values_of(node, _OUTPUT)[0])]
    return [*wiring, (_OP_TYPE, b"DynamicQuantizeMatMul"), (_NODE_DOMAIN, _DOMAIN)]


def _tensor(name: bytes, values: Array) -> Field:
    about: list[Field] = [(_DATA_TYPE, _DATA_TYPES[values.dtype.name]), (_NAME, name), (_RAW_DATA, values.tobytes())]
    return _INITIALIZER, write([*((_DIMS, size) for size in values.shape), *about])


def _name_of(tensor: bytes | int) -> bytes:
    assert isinstance(tensor, bytes)
    return values_of(list(read(tensor)), _NAME)[0]
