set -e
cd "$(mktemp -d)"
echo 'import sklearn.metrics' > sklearn.py
python sklearn.py
