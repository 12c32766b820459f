"""Ultralytics, on a dataset's YAML. `with.task` names the model's task, if it is neither detect nor pose."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import programs
from cases import RECORDS, Case, write

SERVER = Path(__file__).parent.parent / "servers" / "load_dataset.py"
# Neither program may go by the settings of whoever runs this.
os.environ["YOLO_CONFIG_DIR"] = os.devnull


def judge(case: Case) -> str | None:
    question = {"folder": str(case.folder), "path": case.path, **case.settings}
    refusal: str | None = programs.ask(programs.python("3.12", "ultralytics"), SERVER, question)
    return refusal


def built_cases(scratch: Path) -> Iterator[Case]:
    """A label with a byte-order mark, on which the verdict depends on the installed release."""
    folder = scratch / "marked"
    write(folder, "data.yaml", "train: images\nval: images\nnames: [a]\n")
    write(folder, "labels/a.txt", "\ufeff0 0.5 0.5 0.2 0.2\n")
    write(folder, "images/a.png", {"copy": str(RECORDS / "picture.png")})
    yield Case("a label with a mark", folder, "data.yaml", interpreter=programs.python("3.12", "ultralytics"))


def files(folder: Path) -> Iterator[Case]:
    """Ultralytics leaves a .cache file beside the labels, and rewrites a JPEG that is cut short."""
    for path in sorted(path for path in folder.rglob("*.y*ml") if path.is_file()):
        text = path.read_text(errors="ignore")
        if all(re.search(f"^{key}:", text, re.M) for key in ("train", "names")):
            task = {"task": "semantic"} if "masks_dir:" in text else {"task": "depth"} if "0: depth" in text else {}
            yield Case(str(path), path.parent, path.name, settings=task)
