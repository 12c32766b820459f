set -e
cd "$(mktemp -d)"
printf 'from second import b\na = 1\n' > first.py
printf 'def b():\n    from first import a\n    return a\n' > second.py
python -c 'import first'
