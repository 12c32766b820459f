set -e
printf '#include <unistd.h>\nstatic long gettid(void) { return 1; }\nlong id = gettid();\n' > log.cc
/usr/bin/g++ -c log.cc
