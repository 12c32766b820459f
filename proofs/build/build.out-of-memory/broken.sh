set -e
echo '#include <regex>' > heavy.cc
ulimit -v 100000
/usr/bin/g++ -c heavy.cc
