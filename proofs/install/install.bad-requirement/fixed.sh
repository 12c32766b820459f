set -e
cd "$(mktemp -d)"
echo 'numpy==2.1.3' > requirements.txt
python -m pip install --no-index -r requirements.txt
