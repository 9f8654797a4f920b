"""Loading of networks. A file's suffix selects its reader, which is imported only when it is used."""

import os
import sys

from exactnets.storage.files import PathLike, read_bytes, read_json
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.reader import parse_network

from .arrays import from_torch
from .classifiers import ImportedNetwork
from .text_files import read_user_text

FOREIGN_NETWORK_SUFFIXES = (".onnx", ".nnet", ".npz")

_PICKLE_ADVICE = "a pickle can run code, so it is never loaded; export it to ONNX"
_ADVICE_BY_SUFFIXES = {
    (".pt", ".pth", ".ckpt"): f'{_PICKLE_ADVICE} with torch.onnx.export(model, example, "net.onnx")',
    (".pkl", ".pickle", ".joblib"): f"{_PICKLE_ADVICE}, for scikit-learn by skl2onnx.to_onnx(model, example)",
    (
        ".h5",
        ".hdf5",
        ".keras",
        ".pb",
        ".tflite",
    ): 'export it to ONNX: model.export("net.onnx", format="onnx")',
    (".py",): "a lemma's file is run by `check`; with --out it saves a certificate, which holds the network",
    (".family",): "a family has many members; run `check --out`, and `export --set` its certificate",
    (".npy", ".safetensors", ".mat"): "export the model to ONNX, or save its matrices and biases as .npz",
}


def has_suffix(value: object, *suffixes: str) -> bool:
    """Return whether `value` is a path that ends in one of `suffixes`, optionally followed by `.gz`."""
    name = str(os.fspath(value)) if isinstance(value, str | os.PathLike) else ""
    return name.lower().removesuffix(".gz").endswith(suffixes)


def load(path: PathLike) -> Network:
    """Read a network file, or the network of a certificate. This is `Network.load`."""
    if has_suffix(path, *FOREIGN_NETWORK_SUFFIXES):
        raise BadInput(f"{os.fspath(path)}: read another tool's file with exactnets.load_network")
    return parse_network(read_json(path), f"{os.fspath(path)}: network")


def import_network_file(path: PathLike, keeps_logits: bool = True) -> ImportedNetwork:
    """Read a network in any supported format, up to a final Softmax or, with `keeps_logits`, Sigmoid."""
    for suffixes, advice in _ADVICE_BY_SUFFIXES.items():
        if has_suffix(path, *suffixes):
            raise BadInput(f"{os.fspath(path)}: {advice}")
    if has_suffix(path, ".onnx"):
        from .onnx.model import read_onnx

        return read_onnx(path, keeps_logits)
    if not has_suffix(path, *FOREIGN_NETWORK_SUFFIXES):
        return ImportedNetwork(load(path))
    from .nnet import parse_nnet
    from .npz import parse_npz

    content = read_user_text(path) if has_suffix(path, ".nnet") else read_bytes(path)
    try:
        return ImportedNetwork(parse_nnet(content) if isinstance(content, str) else parse_npz(content))
    except BadInput as error:
        raise error.with_location(os.fspath(path)) from None


def load_network(value: object) -> Network:
    """Return the network that `value` gives.

    `value` is a network, its JSON form, a PyTorch module, or the path of a network file, a certificate, or an
    ONNX, .nnet or .npz file.
    """
    if "torch.nn" in sys.modules and isinstance(value, sys.modules["torch.nn"].Module):
        return from_torch(value)
    if not isinstance(value, str | os.PathLike):
        return parse_network(value, "network")
    network, groups = import_network_file(value, keeps_logits=False)
    if any(groups):
        raise BadInput(
            f"{os.fspath(value)}: the model ends in a Softmax or in class probabilities, which are not "
            "piecewise linear; only `prove` accepts it, for a claim that compares its outputs with each other"
        )
    return network
