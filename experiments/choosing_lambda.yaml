question: What does it cost to pick λ from the data, by each of four rules?
L: 4000
basis:
  s: 0.1
grid: exp(linspace(-3,3,61))
sweep:
  - name: best fixed λ
  - {name: leave-one-out, learner: tuned, learner.by: loo}
  - {name: GCV, learner: tuned, learner.by: gcv}
  - {name: 5-fold, learner: tuned, learner.by: kfold}
  - {name: evidence, learner: tuned, learner.by: evidence}
