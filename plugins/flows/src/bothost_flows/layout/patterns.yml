# The default repair patterns. A bot replaces one by defining a flow with the same id.
flows:
  pattern_completed:
    steps:
      - action: utter_can_do_something_else

  pattern_continue_interrupted:
    steps:
      - action: utter_flow_continue_interrupted

  pattern_correction:
    steps:
      - action: action_correct_flow_slot
      - action: utter_corrected_previous_input

  pattern_cancel_flow:
    steps:
      - action: action_cancel_flow
      - action: utter_flow_cancelled_rasa

  pattern_clarification:
    steps:
      - if: context.names
        then:
          - action: utter_clarification_options_rasa
        else:
          - action: utter_clarification_no_options_rasa

  pattern_skip_question:
    steps:
      - action: utter_skip_question_answer

  pattern_chitchat:
    steps:
      - action: action_trigger_chitchat

  pattern_search:
    steps:
      - action: action_trigger_search

  pattern_cannot_handle:
    steps:
      - noop: true
        next:
          - if: context.reason = "cannot_handle_no_relevant_answer"
            then:
              - action: utter_no_relevant_answer_found
          - if: '{"cannot_handle_chitchat" "cannot_handle_not_supported"} contains context.reason'
            then:
              - action: utter_cannot_handle
          - else:
              - action: utter_ask_rephrase

  pattern_human_handoff:
    steps:
      - action: utter_human_handoff_not_available

  pattern_internal_error:
    steps:
      - action: utter_internal_error_rasa

  pattern_repeat_bot_messages:
    steps:
      - action: action_repeat_bot_messages

  pattern_validate_slot:
    steps:
      - action: action_run_slot_rejections

  pattern_code_change:
    steps:
      - action: utter_inform_code_change

  pattern_customer_satisfaction:
    steps:
      - collect: is_satisfied
        type: boolean
      - action: utter_thanks_for_feedback

  pattern_handle_digressions:
    steps:
      - if: context.is_blocked
        then:
          - action: utter_block_digressions
            next: END
      - collect: switch_flow_confirmation
        type: boolean
        ask_before_filling: true
      - if: slots.switch_flow_confirmation
        then:
          - action: action_continue_digression

# In place of the one above, for a bot that has worded this pattern's first question.
asking:
  pattern_continue_interrupted:
    steps:
      - collect: continue_interrupted_flow_confirmation
        type: boolean
        ask_before_filling: true
      - if: not slots.continue_interrupted_flow_confirmation
        then:
          - action: action_cancel_interrupted_flows
          - link: pattern_completed
      - if: context.multiple_flows_interrupted
        then:
          - collect: interrupted_flow_to_continue
          - action: action_continue_interrupted_flow
