from .draft import add_methods as add_methods
from .facts import methods_tables as methods_tables
