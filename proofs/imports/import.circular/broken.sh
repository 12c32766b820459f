set -e
cd "$(mktemp -d)"
printf 'from second import b\na = 1\n' > first.py
printf 'from first import a\ndef b():\n    return a\n' > second.py
python -c 'import first'
