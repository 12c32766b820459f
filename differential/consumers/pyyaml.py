"""PyYAML. mldoctor reads YAML as a dataset's, so each case is a sound dataset in all but its YAML."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import programs
from cases import Case, write

SERVER = Path(__file__).parent.parent / "servers" / "load_yaml.py"
DATASET = "\npath: .\ntrain: images\nval: images\ntest:\nnames: [a]\nnc: 1\n"


def judge(case: Case) -> str | None:
    question = {"folder": str(case.folder), "path": case.path, **case.settings}
    refusal: str | None = programs.ask(programs.python("3.12", "pyyaml"), SERVER, question)
    return refusal


def files(folder: Path) -> Iterator[Case]:
    """Any YAML file, with a dataset's keys after its own."""
    for path in sorted(path for path in folder.rglob("*.y*ml") if path.is_file()):
        text = path.read_text(errors="ignore")
        if re.search(r"^(kpt_shape|masks_dir|depth_scale|max_depth):", text, re.M):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            contents = {"data.yaml": text + DATASET, "images/a.png": "", "labels/a.txt": "0 0.5 0.5 0.2 0.2\n"}
            for name, content in contents.items():
                write(Path(scratch), name, content)
            yield Case(str(path), Path(scratch), "data.yaml")
