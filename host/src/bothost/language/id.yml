words:
  negation: [tidak, jangan, bukan, tak, nggak, gak]
  no_negation: [tidak bisa, tidak tahu, tidak mengerti, tidak hanya, jangan lupa, tidak apa]
