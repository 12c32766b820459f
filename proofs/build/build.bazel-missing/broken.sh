set -e
PATH=$VIRTUAL_ENV/bin:/usr/bin:/bin
bazel --version
