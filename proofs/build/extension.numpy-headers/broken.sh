set -e
echo '#include <numpy/npy_common.h>' > a.c
export CPATH="$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')"
gcc -c a.c
