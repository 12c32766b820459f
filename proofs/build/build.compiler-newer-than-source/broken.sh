set -e
mkdir external
printf '#include <string>\nuint32_t count;\n' > external/count.cc
g++ -c external/count.cc
