"""Writes a network as ONNX, and checks that the file computes what torch does."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import nn

from pig_weight_ros.arrays import Array
from pig_weight_ros.models.network import Network


def export(
    network: nn.Module, sample: Mapping[str, Array], path: Path, free_size: bool = False
) -> None:
    """`sample` holds one example of each input, in the order that the network takes them."""
    inputs = tuple(
        torch.from_numpy(np.asarray(value, np.float32))[None] for value in sample.values()
    )
    network.cpu().eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            inputs,
            path,
            input_names=list(sample),
            dynamic_axes={name: {2: "rows", 3: "columns"} for name in sample}
            if free_size
            else None,
            opset_version=17,
            dynamo=False,
        )
    with torch.no_grad():
        trained = network(*inputs)
    served = Network(path).run(
        {name: value[0].numpy() for name, value in zip(sample, inputs, strict=True)}
    )
    for ours, theirs in zip(
        served, trained if isinstance(trained, tuple) else [trained], strict=True
    ):
        np.testing.assert_allclose(
            ours, theirs[0], rtol=1e-4, atol=2e-3, err_msg=f"{path} differs from torch"
        )
