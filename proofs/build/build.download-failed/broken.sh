set -e
mkdir fetched library
echo 'filegroup(name = "files")' > library/BUILD
tar -czf fetched/library.tar.gz -C library BUILD
cat > WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(
    name = "library",
    urls = ["file://$PWD/unreachable/library.tar.gz"],
    sha256 = "$(sha256sum fetched/library.tar.gz | cut -d ' ' -f 1)",
)
END
bazel --batch --output_user_root="$PWD/.cache" query @library//:files
