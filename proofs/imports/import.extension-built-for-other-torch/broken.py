import torchaudio

print(torchaudio.__name__)
