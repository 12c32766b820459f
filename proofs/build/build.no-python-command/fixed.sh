set -e
mkdir bin
ln -s "$(python3 -c "import sys; print(sys.executable)")" bin/python3
printf "#!/usr/bin/env python\n" > helper
chmod +x helper
ln -s python3 bin/python
PATH=$PWD/bin ./helper
