#!/bin/sh
# Exports two public vision models to ONNX in FOLDER, for the tests that run a real model.
# Only CI needs this: users get ONNX models from the hub, and Millrace itself needs no Python.
set -eu

folder=${1:?usage: export-models.sh FOLDER}
here=$(dirname "$0")

stamp=$(cat "$here/export-models.sh" "$here/export-models.py" | cksum)
if [ "$(cat "$folder/exported" 2>/dev/null)" = "$stamp" ]; then exit 0; fi

venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check \
  torch==2.13.0 transformers==4.57.1 onnx==1.19.1 onnxruntime==1.23.2
"$venv/bin/python" "$here/export-models.py" "$folder"
echo "$stamp" >"$folder/exported"
