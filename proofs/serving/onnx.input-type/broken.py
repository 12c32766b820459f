import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]> g (float[2] x) => (float[2] y) {y = Relu(x)}')
x = np.ones(2)
print(ort.InferenceSession(model.SerializeToString()).run(None, {"x": x}))
