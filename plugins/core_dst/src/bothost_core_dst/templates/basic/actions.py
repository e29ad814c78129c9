"""The functions that bot.yml names under `actions`."""


def book_table(call):
    name, guests = call.slots["name"], call.slots["guests"]
    # Save the booking here.
    return f"Thank you, {name}. That is a table for {guests}."
