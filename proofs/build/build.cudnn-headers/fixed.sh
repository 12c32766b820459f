set -e
echo "#include <cudnn_version.h>" > layer.c
gcc -I"$(echo "$VIRTUAL_ENV"/lib/*/site-packages/nvidia/cudnn/include)" -c layer.c
