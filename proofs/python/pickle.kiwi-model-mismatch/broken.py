from kiwipiepy import Kiwi

print(Kiwi().tokenize("안녕하세요"))
