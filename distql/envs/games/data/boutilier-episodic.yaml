# Boutilier's game in two steps, with the penalty `k`
gamma: 0.9
parameters: {k: -100, medium: 7}
states:
  start: {next: [[risky, risky], [safe, safe]]}
  risky: {payoffs: [[11, k], [k, 11]]}
  safe: {payoffs: medium}
