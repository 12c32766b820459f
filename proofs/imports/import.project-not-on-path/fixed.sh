set -e
cd "$(mktemp -d)"
mkdir tools utils
touch utils/__init__.py
echo 'import utils' > tools/train.py
python -m tools.train
