set -e
cd "$(mktemp -d)"
echo 'import sklearn.metrics' > demo.py
python demo.py
