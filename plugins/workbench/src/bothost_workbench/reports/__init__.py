"""The results of `bothost test`, for a terminal, a CI server and a browser."""
