"""Rasa's exceptions."""


class RasaException(Exception):
    pass


class InvalidConfigException(ValueError, RasaException):
    pass


class InvalidParameterException(ValueError, RasaException):
    pass


class FileNotFoundException(RasaException, FileNotFoundError):
    pass


class FileIOException(RasaException):
    pass


class ConnectionException(RasaException):
    pass
