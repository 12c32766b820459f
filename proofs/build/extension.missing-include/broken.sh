set -e
printf 'uint32_t count;\n' > a.cpp
g++ -c a.cpp
