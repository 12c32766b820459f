import jax
import jax.numpy as np

print(jax.jit(lambda x: np.sin(x))(1.0))
