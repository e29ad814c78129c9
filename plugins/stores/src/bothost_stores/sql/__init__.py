"""The SQL store: SQLite, PostgreSQL and MySQL, through SQLAlchemy Core."""
