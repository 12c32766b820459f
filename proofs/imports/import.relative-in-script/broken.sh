set -e
cd "$(mktemp -d)"
mkdir app
touch app/__init__.py app/io.py
echo 'from . import io' > app/train.py
python app/train.py
