set -e
cd "$(mktemp -d)"
printf '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n' > pyproject.toml
cat > backend.py <<'END'
def __getattr__(hook):
    import numpy
    from setuptools import build_meta
    return getattr(build_meta, hook)
END
python -m pip install --no-index --target out .
