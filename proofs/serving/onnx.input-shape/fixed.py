import numpy as np
import onnx.parser
import onnxruntime as ort

graph = "g (float[1,2] x) => (float[1,2] y) {y = Relu(x)}"
model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]>' + graph)
x = np.ones(2, np.float32)
x = x[None]
print(ort.InferenceSession(model.SerializeToString()).run(None, {"x": x}))
