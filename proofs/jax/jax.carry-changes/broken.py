import jax
import jax.numpy as jnp

start = 0.0
print(jax.lax.scan(lambda total, row: (total + row, None), start, jnp.ones((4, 3))))
