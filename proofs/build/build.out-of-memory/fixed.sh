set -e
echo '#include <regex>' > heavy.cc
ulimit -v 2000000
/usr/bin/g++ -c heavy.cc
