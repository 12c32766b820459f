set -e
echo '__global__ void fill(int *out) { *out = 1; }' > fill.cu
nvcc -arch=sm_70 -cubin fill.cu
fatbinary --bin2c-path=. -64 --create=fill.fatbin --image=profile=sm_70,file=fill.cubin
