import jax

print(jax.__name__)
