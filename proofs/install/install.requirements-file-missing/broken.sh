set -e
cd "$(mktemp -d)"
mkdir project
touch project/requirements.txt
python -m pip install --no-index --target out -r requirements.txt
