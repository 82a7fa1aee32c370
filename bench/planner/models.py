"""The networks to measure the planner on: those that onnx ships, and exports with random weights."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import onnx

SHIPPED = {
    "onnx-densenet121": "densenet121",
    "onnx-inception-v1": "inception_v1",
    "onnx-inception-v2": "inception_v2",
    "onnx-squeezenet": "squeezenet",
    "onnx-shufflenet": "shufflenet",
}
# The name in torchvision, and the side of the image.
EXPORTED = {
    "densenet121": ("densenet121", 224),
    "shufflenet-v2": ("shufflenet_v2_x1_0", 224),
    "swin-t": ("swin_t", 224),
    "detector": (None, 640),
}
NAMES = [*SHIPPED, *EXPORTED]


def parse_arguments(description: str | None, default_names: list[str]) -> argparse.Namespace:
    """Gives `strides`, and `paths` by name."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"a file, or one of {', '.join(NAMES)}")
    parser.add_argument("--strides", nargs="+", choices=["compact", "inner", "any"], default=["compact"])
    folder = Path(__file__).parents[2] / "build/models"
    parser.add_argument(
        "--folder", type=Path, default=folder, help="for the exports; by default build/models"
    )
    options = parser.parse_args()
    names = options.models or default_names
    if unknown := [name for name in names if name not in NAMES and not Path(name).is_file()]:
        parser.error(f"{unknown[0]!r} is neither a file nor one of {', '.join(NAMES)}")
    options.paths = {
        name: model_path(name, options.folder) if name in NAMES else Path(name) for name in names
    }
    return options


def model_path(name: str, folder: Path) -> Path:
    """Where the model is. It is exported into `folder` if it is not there yet."""
    if name in SHIPPED:
        return Path(onnx.__file__).parent / "backend/test/data/light" / f"light_{SHIPPED[name]}.onnx"
    path = folder / f"{name}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        _export(*EXPORTED[name], partial)
        partial.rename(path)
    return path


def _export(torchvision_name: str | None, side: int, path: Path) -> None:
    import torch

    torch.manual_seed(0)
    network = _network(torchvision_name)
    # With the statistics that a new network has, the signal dies out, and the output would not notice a
    # misplaced tensor. So they are measured, on one batch.
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            torch.nn.init.uniform_(module.weight, 0.5, 1.5)
            torch.nn.init.uniform_(module.bias, -0.5, 0.5)
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about tracing, and the age of this exporter
        network.train()(torch.randn(2, 3, 224, 224))
        torch.onnx.export(
            network.eval(),
            (torch.randn(1, 3, side, side),),
            str(path),
            input_names=["image"],
            output_names=["result"],
            opset_version=17,
            dynamo=False,
        )


def _network(torchvision_name: str | None) -> Any:
    if torchvision_name is None:
        from planner.detector import Detector

        return Detector()
    import torchvision

    return torchvision.models.get_model(torchvision_name)
