from fugashi import Tagger

print(Tagger().parse("猫"))
