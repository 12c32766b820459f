set -e
touch WORKSPACE
echo 'filegroup(name = "sources", srcs = ["kernel.cc"])' > BUILD
# Only the end of the output, as a CI summary shows it.
bazel --batch --output_user_root="$PWD/.cache" build //:sources > build.log 2>&1 || { tail -n 2 build.log; exit 1; }
