"""The functions that bot.yml names under `actions`."""


def book_table(call):
    name, guests = call.slots["name"], call.slots["guests"]
    # Save the booking here.
    forget_booking(call)
    return f"Thank you, {name}. That is a table for {guests}."


def forget_booking(call):
    call.set_slot("guests", None)
    call.set_slot("name", None)
