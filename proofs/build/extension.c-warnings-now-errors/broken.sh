set -e
printf 'int main(void) { return puts("ready") < 0; }\n' > fast.c
gcc $CFLAGS -c fast.c
