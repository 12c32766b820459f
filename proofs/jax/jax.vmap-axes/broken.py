import jax
import jax.numpy as jnp

scores = jax.vmap(jnp.dot)
print(scores(jnp.ones(3), jnp.ones((8, 3))))
