from google.protobuf.internal import builder

print(builder)
