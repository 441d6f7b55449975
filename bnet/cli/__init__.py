"""The ``bnet`` command: it reads arguments, calls the library and prints.

So that help is quick, whatever needs numpy is imported inside the command that uses it.
"""
