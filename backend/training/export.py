"""Between the torch network and the weights file."""

import copy
import logging
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from kinetiq_blender.motion.arrays import Array

from ..generator import denoiser
from ..generator.features import FEATURES, HINTS
from ..generator.prompt.text_encoder import WORD_WIDTH
from ..generator.weights import Weights
from .network import Architecture, Network

OPSET = 20


def to_weights(network: Network, mean: Array, spread: Array, record: dict[str, Any]) -> Weights:
    network = copy.deepcopy(network).cpu().eval()
    return Weights(asdict(network.shape), parameters_of(network), _denoiser_graph(network), mean, spread, record)


def to_network(weights: Weights, dropout: float = 0.0) -> Network:
    network = Network(Architecture(**weights.architecture), dropout)
    network.load_state_dict({name: torch.tensor(values).float() for name, values in weights.parameters.items()})
    return network


def parameters_of(network: nn.Module) -> dict[str, Array]:
    return {name: values.cpu().numpy() for name, values in network.state_dict().items()}


def _denoiser_graph(network: Network) -> bytes:
    batch, frames, tokens = 2, 8 * network.shape.patch, 5
    example = (
        torch.zeros(batch, frames, FEATURES),
        torch.ones(batch),
        torch.ones(batch),
        torch.zeros(batch, frames, HINTS),
        torch.zeros(batch, frames, HINTS),
        torch.zeros(batch, tokens, WORD_WIDTH),
        torch.ones(batch, tokens, dtype=torch.bool),
    )
    takes, words = torch.export.Dim("batch"), torch.export.Dim("words")
    motion = {0: takes, 1: network.shape.patch * torch.export.Dim("patches")}
    shapes = (motion, {0: takes}, {0: takes}, motion, motion, {0: takes, 1: words}, {0: takes, 1: words})
    return _graph(network, example, denoiser.INPUTS, shapes)


def _graph(network: nn.Module, example: tuple[Tensor, ...], names: Sequence[str], shapes: tuple[Any, ...]) -> bytes:
    """The network as ONNX, with each parameter left as a reference to its name."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Optimising would fold parameters into nameless constants; the runtime does it when it loads the graph.
        program = torch.onnx.export(
            network,
            example,
            input_names=names,
            dynamic_shapes=shapes,
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for tensor in model.graph.initializer:
        if tensor.name in network.state_dict():
            onnx.external_data_helper.set_external_data(tensor, "parameters")
            tensor.ClearField("raw_data")
    _strip_source_notes(model)
    return bytes(model.SerializeToString())


def _strip_source_notes(model: onnx.ModelProto) -> None:
    """The exporter notes stack traces, with the paths of the machine that trained."""
    graph = model.graph
    del graph.value_info[:]
    nodes = [*graph.node, *(node for function in model.functions for node in function.node)]
    parts: list[Any] = [model, graph, *model.functions, *nodes, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
