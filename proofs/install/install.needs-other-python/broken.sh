set -e
cd "$(mktemp -d)"
printf '[project]\nname = "demo"\nversion = "1"\nrequires-python = "<3.10"\n' > pyproject.toml
python -m pip install --no-index --target out --no-build-isolation .
