# micromamba create --yes --prefix "$PWD/.tools/peers" --file bench/peers/environment.yml
channels: [conda-forge, nodefaults]
dependencies: [python=3.12, pytorch-cpu, onnx, onnxruntime, daqp, highspy, scipy, pandas, ruff, mypy]
