# Five independent learners on five matrix games, as in Matignon, Laurent and Le Fort-Piat (2012).
train:
  steps: 5000
eval:
  episodes: 0  # a matrix game's score is computed exactly
trials: 500
sweep:
  learner:
    decentralised Q:
      learner:
        algorithm: q_learning
        alpha: 0.1
        temperature: &cooling {schedule: exponential, start: 5000, decay: 0.997}
    distributed Q:
      learner: {algorithm: distributed_q, epsilon: 0.1}
    WoLF-PHC:
      learner: {algorithm: wolf_phc, alpha: 0.1, epsilon: 0.1}
    hysteretic Q:
      learner: {algorithm: hysteretic, alpha: 0.1, beta: 0.01, temperature: *cooling}
    recursive FMQ:
      learner: {algorithm: recursive_fmq, alpha: 0.1, alpha_f: 0.01, epsilon: 0.1}
  game:
    penalty 0:
      env: {id: penalty, kwargs: {k: 0}}
    penalty -100:
      env: {id: penalty, kwargs: {k: -100}}
    climbing:
      env.id: climbing
    partly stochastic:
      env.id: climbing-partly-stochastic
    fully stochastic:
      env.id: climbing-fully-stochastic-matignon
skip:  # the cells that the paper leaves blank
  - {learner: [decentralised Q, WoLF-PHC], game: [partly stochastic, fully stochastic]}
  - {learner: distributed Q, game: fully stochastic}
