from pkg_resources import packaging

print(packaging)
