from .draft import add_methods as add_methods
from .draft import paradigm_account as paradigm_account
from .facts import methods_tables as methods_tables
