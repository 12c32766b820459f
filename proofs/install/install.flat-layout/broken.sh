set -e
cd "$(mktemp -d)"
mkdir models data
touch models/__init__.py data/__init__.py
printf '[project]\nname = "demo"\nversion = "1"\n' > pyproject.toml
python -m pip install --no-index --target out --no-build-isolation .
