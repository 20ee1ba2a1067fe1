question: How does ridge's λ trade bias for variance on 25 noisy points of a sine?
