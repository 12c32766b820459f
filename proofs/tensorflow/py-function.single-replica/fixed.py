import tensorflow as tf

strategy = tf.distribute.MirroredStrategy(["CPU:0"])
result = strategy.run(lambda: tf.constant(1.0))
print(strategy.experimental_local_results(result))
