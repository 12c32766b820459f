set -e
cd "$(mktemp -d)"
printf 'import numpy\nprint(numpy.ones(1))\n' > demo.py
python demo.py
