set -e
mkdir vendor
touch vendor/WidgetsConfig.cmake
printf 'cmake_minimum_required(VERSION 3.20)\nproject(demo NONE)\nfind_package(Widgets REQUIRED)\n' > CMakeLists.txt
cmake -B build
