import jax
import jax.numpy as jnp

zeros = jax.jit(lambda n: jnp.zeros(n))
print(zeros(3))
