import json
from pathlib import Path

Path("rows.jsonl").write_text('{"a": 1}\n{"a": 2}\n')
with open("rows.jsonl") as file:
    print(json.load(file))
