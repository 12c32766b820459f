"""Builds a dataset's splits as Ultralytics' trainer does. To leave an image out counts as refusing."""

import os
import tempfile
from importlib import import_module
from pathlib import Path

from serve import serve

SETTINGS = tempfile.TemporaryDirectory()
os.environ |= {"YOLO_CONFIG_DIR": SETTINGS.name, "YOLO_VERBOSE": "false"}
utils = import_module("ultralytics.data.utils")
build = import_module("ultralytics.data.build")
get_cfg = import_module("ultralytics.cfg").get_cfg


def load(path: str, task: str | None = None) -> None:
    # A new installation keeps its datasets under the working folder. The font would be downloaded.
    vars(utils).update(DATASETS_DIR=Path("datasets").resolve(), check_font=lambda font: None)
    try:
        data = utils.check_det_dataset(path, autodownload=False, split="val")
    except FileNotFoundError as error:
        if "missing path" in str(error) and utils.YAML.load(path).get("download"):
            return
        raise
    task = task or ("pose" if data.get("kpt_shape") is not None else "detect")
    for mode in "train", "val":
        dataset = build.build_yolo_dataset(get_cfg(overrides={"task": task}), data[mode], 1, data, mode)
        if left_out := set(dataset.get_img_files(data[mode])) - set(dataset.im_files):
            raise ValueError(f"{mode} leaves out {sorted(left_out)[:3]}")


serve(load)
