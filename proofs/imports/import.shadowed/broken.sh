set -e
cd "$(mktemp -d)"
printf 'import numpy\nprint(numpy.ones(1))\n' > numpy.py
python numpy.py
