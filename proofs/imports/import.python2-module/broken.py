import cPickle

print(cPickle.__name__)
