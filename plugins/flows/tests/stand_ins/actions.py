"""In place of the samples' custom actions, whose code and tables are not among their files."""

PAYEES = {
    "John Smith": ["Robert", "James", "Food Market"],
    "Mary Brown": ["Richard", "Susan", "Electric Company"],
    "Dan Young": ["Amy", "Fitness Gym", "William"],
}
BALANCES = {"12345678": 10123.45, "23456789": 4923.67}
CLAIMS = {"CLAIM1234": 0, "CLAIM1236": 2}
added = set()


def nothing(call):
    pass


def action_ask_account(call):
    return "Which account would you like the balance for?"


def action_ask_account_from(call):
    return "Which account would you like to transfer money from?"


def action_ask_card(call):
    return "Select the card you require assistance with:"


def action_check_balance(call):
    return f"The balance is: ${BALANCES.get(call.slots['account'])}"


def action_list_payees(call):
    *others, last = PAYEES[call.slots["username"]]
    return f"You are authorised to transfer money to: {', '.join(others)} and {last}"


def action_check_payee_existence(call):
    name = call.slots["payee_name"]
    is_known = name in PAYEES[call.slots["username"]] or (call.conversation_id, name) in added
    call.set_slot("payee_exists", is_known)


def action_add_payee(call):
    added.add((call.conversation_id, call.slots["payee_name"]))
    call.set_slot("payee_added", True)


def action_remove_payee(call):
    call.set_slot("payee_removed", call.slots["payee_name"] in PAYEES[call.slots["username"]])


def action_check_sufficient_funds(call):
    call.set_slot("sufficient_funds", call.slots["amount"] < 2000)


def action_validate_payment_date(call):
    call.set_slot("future_payment_date", "2025" in call.slots["payment_date"])


def action_process_immediate_payment(call):
    call.set_slot("payment_processed", True)


def action_schedule_payment(call):
    call.set_slot("payment_scheduled", True)


def actions_run_speed_test(call):
    call.set_slot("network_speed", call.slots["network_speed_override"])


def action_ask_policy_num(call):
    call.respond("utter_select_policy_name")


def action_check_claim_status(call):
    call.set_slot("claim_status", CLAIMS.get(call.slots["claim_number"], 5))
