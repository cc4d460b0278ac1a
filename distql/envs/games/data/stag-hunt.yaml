# A game of own rewards, where hunting together pays and hunting alone is safe
agents: 2
payoffs:
  - [[4, 4], [0, 3]]
  - [[3, 0], [2, 2]]
