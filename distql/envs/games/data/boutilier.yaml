# A game where one agent decides whether to risk coordinating; never ends
# Boutilier, 1999, as Wei and Luke (2016) play it.
gamma: 0.9
states:
  start: {next: [[risky, risky], [safe, safe]]}
  risky: {next: [[good, bad], [bad, good]]}
  safe: {next: medium}
  good: {payoffs: 10, next: start}
  bad: {payoffs: -10, next: start}
  medium: {payoffs: 5, next: start}
