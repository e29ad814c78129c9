words:
  negation: [không, ko, chẳng, chưa, đừng]
  no_negation: ["không?", "ko?", "chưa?", không ạ, không nhỉ, không vậy, không thế, "không em?",
    "không bạn?", chưa ạ, không thể, không biết, không hiểu, không nhớ, không sao, đừng quên]
