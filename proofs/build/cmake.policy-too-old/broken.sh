set -e
printf 'cmake_minimum_required(VERSION 2.8)\nproject(demo NONE)\n' > CMakeLists.txt
cmake -B build
