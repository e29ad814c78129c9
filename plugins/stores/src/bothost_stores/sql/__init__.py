"""The SQL store.

`schema` and `statements` define all of its SQL with SQLAlchemy, and the drivers run the compiled
text. SQLite's is compiled ahead, into `sqlite.json`, so that a default start need not import
SQLAlchemy.
"""
