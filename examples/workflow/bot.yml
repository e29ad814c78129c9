# A bot that is one workflow. It needs no model: try `bothost shell examples/workflow`.
# `file` can just as well name a FastGPT export.
workflows:
  returns: {file: returns.yml}
