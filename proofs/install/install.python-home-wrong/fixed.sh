set -e
cd "$(mktemp -d)"
unset PYTHONHOME
python -c pass
