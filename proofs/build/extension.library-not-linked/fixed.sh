set -e
mkdir lib
echo 'int answer(void) { return 0; }' | gcc -shared -fPIC -xc - -o lib/libanswer.so
echo 'int answer(void); int main(void) { return answer(); }' > a.c
LIBRARY_PATH=lib gcc a.c -lanswer
