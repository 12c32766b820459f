"""Loads what a model's folder holds: its configuration, and any weights and tokenizer."""

import json
import math
import os
import warnings
from importlib import import_module
from pathlib import Path

from serve import serve

os.environ |= {"TRANSFORMERS_VERBOSITY": "critical", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
warnings.simplefilter("ignore")
torch = import_module("torch")
transformers = import_module("transformers")
auto = import_module("transformers.models.auto.modeling_auto")


def load(path: str) -> None:
    config = transformers.AutoConfig.from_pretrained(path)
    names = {file.name for file in Path(path).iterdir()}
    if any(name.endswith(".safetensors") for name in names):
        architecture = (config.architectures or ["AutoModel"])[0]
        getattr(transformers, architecture).from_pretrained(path)
    if names & {"tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json"}:
        transformers.AutoTokenizer.from_pretrained(path)


def save_hollow(architecture: str, folder: Path) -> None:
    """Save a new model with its default configuration. The weights' file has a header and a hole."""
    kind = getattr(transformers, architecture)
    with torch.device("meta"):
        model = kind(kind.config_class())
    header, end = {}, 0
    for name, tensor in model.state_dict().items():
        start, end = end, end + 2 * math.prod(tensor.shape)
        header[name] = {"dtype": "F16", "shape": list(tensor.shape), "data_offsets": [start, end]}
    model.config.architectures = [architecture]
    model.config.save_pretrained(folder)
    text = json.dumps(header).encode()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.truncate(8 + len(text) + end)


def save_every_architecture() -> None:
    tables = auto.MODEL_MAPPING_NAMES, auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    for name in sorted({name for table in tables for name in table.values() if isinstance(name, str)}):
        try:
            save_hollow(name, Path(name))
        except Exception:
            # It needs another package, or has no default configuration.
            continue


serve(lambda path: load(path) if path else save_every_architecture())
