set -e
echo "#include <cudnn_version.h>" > layer.c
gcc -c layer.c
