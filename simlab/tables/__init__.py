"""Users' tables, read as people save them."""
