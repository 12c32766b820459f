import pickle
from kiwipiepy import Kiwi

print(pickle.loads(pickle.dumps(Kiwi())).tokenize("안녕하세요"))
