set -e
printf '#include <cstdint>\nuint32_t count;\n' > a.cpp
g++ -c a.cpp
