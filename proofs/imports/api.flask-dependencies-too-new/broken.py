import jinja2

print(jinja2.__name__)
