words:
  negation: [nie, nigdy]
  no_negation: [nie mogę, nie wiem, nie pamiętam, nie rozumiem, nie tylko, nie zapomnij, czemu nie]
