set -e
echo '#include <numpy/npy_common.h>' > a.c
export CPATH="$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')"
gcc -I"$(python -c 'import numpy; print(numpy.get_include())')" -c a.c
