set -e
cd "$(mktemp -d)"
export PYTHONHOME=/opt/other-python
python -c pass
