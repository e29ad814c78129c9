words:
  negation: [en, ei, älä, emme]
  no_negation: [en voi, en tiedä, en muista, en ymmärrä, älä unohda, miksi ei, ei haittaa]
