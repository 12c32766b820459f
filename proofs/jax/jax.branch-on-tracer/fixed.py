import jax
import jax.numpy as jnp

relu = jax.jit(lambda x: jnp.where(x > 0, x, 0.0))
assert relu(-1.0) == 0
