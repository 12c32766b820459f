from pathlib import Path

Path("names.txt").write_text("café au lait", encoding="cp1252")
print(len(Path("names.txt").read_text(encoding="utf-8")))
