words:
  negation: [inte, aldrig, ingen, inget, inga]
  no_negation: [kan inte, vet inte, förstår inte, inte bara, glöm inte, varför inte, inga problem]
