import jax
import jax.numpy as jnp

total = jax.jit(lambda x: x[x > 0].sum())
assert total(jnp.array([-1.0, 2.0])) == 2
