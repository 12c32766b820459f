set -e
cd "$(mktemp -d)"
mkdir -p toolkit/toolkit
echo 'run = 1' > toolkit/toolkit/__init__.py
cd toolkit
python -c 'from toolkit import run'
