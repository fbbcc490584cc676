"""Runs one ONNX network."""

from collections.abc import Mapping
from pathlib import Path

import onnxruntime

from pig_weight_ros.arrays import Array
from pig_weight_ros.errors import InputError

CPU = "CPUExecutionProvider"


def find_provider(name: str) -> str:
    """ONNX Runtime's own name for an installed provider: `cuda` is `CUDAExecutionProvider`."""
    installed = onnxruntime.get_available_providers()
    for provider in installed:
        if name.lower() in (provider.lower(), provider.lower().removesuffix("executionprovider")):
            return str(provider)
    raise InputError(
        f"setting provider = {name!r}: this ONNX Runtime has only {', '.join(installed)}; "
        "install one that has it, such as onnxruntime-gpu in place of onnxruntime"
    )


class Network:
    """One ONNX network, on one thread: a barn computer's other cores serve other nodes."""

    def __init__(self, path: Path, provider: str = CPU) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, list(dict.fromkeys([provider, CPU]))
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise InputError(f"{path}: not a usable ONNX network; copy the folder again") from error

        # ONNX Runtime falls back to the CPU by itself, where a large model would lose frames.
        if provider not in self._session.get_providers():
            raise InputError(f"{provider} did not start; check its drivers, or set provider to cpu")
        self.input_names = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, layers: Array) -> list[Array]:
        return self.run({"layers": layers})

    def run(self, inputs: Mapping[str, Array]) -> list[Array]:
        """One sample. Inputs that the network does not take are passed over."""
        feed = {name: inputs[name][None] for name in self.input_names}
        return [output[0] for output in self._session.run(None, feed)]
