# A trip through an airport. It has a cycle (a searched bag goes through the scanner again) and
# conditional branches (on the bag's weight and the traveller's status). All of it is model-written.
kind: graph
format: 1

entities:
  Person:
    seen:
      Amara: {status: frequent, pronoun: she}
      Bruno: {status: frequent, pronoun: he}
      Chiara: {status: occasional, pronoun: she}
      Dmitri: {status: occasional, pronoun: he}
      Esme: {status: occasional, pronoun: she}
      Farid: {status: occasional, pronoun: he}
    unseen:
      Greta: {status: frequent, pronoun: she}
      Hugo: {status: frequent, pronoun: he}
      Imani: {status: occasional, pronoun: she}
      Joel: {status: occasional, pronoun: he}
  Bag:
    seen:
      backpack: {kilos: 6}
      satchel: {kilos: 3}
      suitcase: {kilos: 21}
      trunk: {kilos: 28}
    unseen:
      briefcase: {kilos: 4}
      duffel: {kilos: 17}
  Item:
    seen: [corkscrew, lighter, penknife, screwdriver]
    unseen: [hammer, razor]
  City:
    seen: [Lisbon, Nairobi, Osaka, Quito]
    unseen: [Hanoi, Tallinn]

roles:
  Traveller: Person
  Clerk: Person
  Guard: Person
  Neighbour: Person
  Bag: Bag
  Item: Item
  City: City

states:
  BEGIN:
    frame: [Traveller, Bag]
    text: "{Traveller} hurried into the terminal with a {Bag}."
    next:                                    # the first rule that holds is used
      - {when: Bag.kilos > 10, to: {Pay_fee: 0.9, Scan: 0.1}}
      - {to: {Pay_fee: 0.1, Scan: 0.9}}
  Pay_fee:
    frame: [Clerk, Bag]
    text: "At the desk, {Clerk} frowned at the {Bag} and charged a fee for it."
    next: [Scan]
  Scan:
    frame: [Bag]
    text: "The {Bag} rolled through the scanner."
    next: {Search: 0.4, Clear: 0.6}
  Search:
    frame: [Guard, Item]
    text: "A light flashed, and the guard, {Guard}, dug out a {Item}."
    next: [Scan]                             # the cycle
  Clear:
    frame: [Guard, Traveller]
    text: "{Guard} nodded and waved {Traveller} through security."
    next:
      - {when: Traveller.status == frequent, to: {Lounge: 0.8, Wait: 0.2}}
      - {to: [Wait]}
  Lounge:
    frame: [Traveller]
    text: "{Traveller} found an armchair in the lounge, where {Traveller.pronoun} dozed."
    next: [Board]
  Wait:
    frame: [Traveller, Neighbour]
    text: "{Traveller} waited at the gate, chatting to a stranger called {Neighbour}."
    next: [Board]
  Board:
    frame: [Traveller, City]
    text: "At last {Traveller} boarded the flight to {City}."
    next: [END]
  END:
    frame: [Traveller]
    text: "{Traveller} was asleep before the wheels left the ground."
