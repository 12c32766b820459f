set -e
cd "$(mktemp -d)"
python -m pip install --no-index pyyaml
