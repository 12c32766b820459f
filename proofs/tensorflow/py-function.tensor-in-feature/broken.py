import tensorflow as tf


def to_record(is_cat):
    feature = tf.train.Feature(int64_list=tf.train.Int64List(value=[is_cat]))
    return feature.SerializeToString()


print(tf.py_function(to_record, [True], tf.string))
