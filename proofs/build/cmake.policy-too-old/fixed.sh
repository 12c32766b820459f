set -e
printf 'cmake_minimum_required(VERSION 2.8)\nproject(demo NONE)\n' > CMakeLists.txt
CMAKE_POLICY_VERSION_MINIMUM=3.5 cmake -B build
