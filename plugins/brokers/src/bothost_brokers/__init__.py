"""Event brokers, which are sent each event of each conversation."""

from bothost import Offers, hookimpl, hookspec


class Hooks:
    @hookspec
    def register_brokers(self) -> Offers:
        """Offer `bothost_brokers.broker.Broker` classes, by their `type` under `event_broker`."""
        return {}


@hookimpl
def register_hookspecs() -> object:
    return Hooks


@hookimpl
def register_brokers() -> Offers:
    return {
        "file": "bothost_brokers.file:FileBroker",
        "kafka": "bothost_brokers.kafka:KafkaBroker",
        "pika": "bothost_brokers.rabbitmq:RabbitMqBroker",
        "sql": "bothost_brokers.sql:SqlBroker",
    }


@hookimpl
def register_layouts() -> Offers:
    return {"brokers": "bothost_brokers.layout:BrokerLayout"}
