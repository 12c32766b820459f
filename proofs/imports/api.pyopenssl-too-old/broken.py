from OpenSSL import crypto

print(crypto.__name__)
